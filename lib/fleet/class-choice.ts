import { compareText } from '../kube/object';
import { isDefaultClass, maxIdleOf, usageLimitsOf } from '../schemas/class-limits';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { limitsOf } from '../schemas/lifetime';
import type { Fleet } from './fleet';

type Rules = Pick<Fleet, 'classes' | 'allowedClassesIn'>;

/** Whether a control plane could do more without a class than in this one. An unreadable limit counts. */
export function setsLimits(itsClass: ControlPlaneClass): boolean {
  const { maxLifetime, allowDestroy } = limitsOf(itsClass);
  const limits = [maxLifetime, maxIdleOf(itsClass), ...Object.values(usageLimitsOf(itsClass))];
  return !allowDestroy || limits.some((limit) => limit !== undefined);
}

export interface ClassChoice {
  /** The classes that exist and may be used, by name. */
  offered: string[];
  /** Unset where two are marked, since a guess could give a control plane the wrong policy. */
  defaultClass?: string;
  /** Why a control plane must have a class, if it must. */
  requiredBy?: 'tenant' | 'limits' | 'default';
}

/** What a control plane in a namespace can choose from. Without a namespace, no tenant's list applies. */
export function classChoiceIn(namespace: string | undefined, fleet: Rules): ClassChoice {
  const allowed = namespace ? fleet.allowedClassesIn(namespace) : undefined;
  const offered = [...fleet.classes.values()].filter(({ metadata }) => allowed?.includes(metadata.name) ?? true);
  const defaults = offered.filter(isDefaultClass);
  const ofClasses = offered.some(setsLimits) ? 'limits' : defaults.length > 0 ? 'default' : undefined;
  return {
    offered: offered.map(({ metadata }) => metadata.name).sort(compareText),
    defaultClass: defaults.length === 1 ? defaults[0]?.metadata.name : undefined,
    requiredBy: allowed ? 'tenant' : ofClasses,
  };
}

/** The class is written into the object, so that kplane sees it and a later change of the default moves nothing. */
export function withDefaultClass(object: ControlPlane, fleet: Rules): ControlPlane {
  const name = !object.spec.classRef?.name && classChoiceIn(object.metadata.namespace, fleet).defaultClass;
  return name ? { ...object, spec: { ...object.spec, classRef: { name } } } : object;
}
