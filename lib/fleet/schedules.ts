import { holdsPath } from '../claims/claim';
import type { KubeObject, Ref } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';
import { recordOf } from '../schemas/blueprint-record';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { readSchedule, scheduleOf, type Schedule } from '../schemas/lifetime';
import { blueprintAt, isOpenTo, placeOf } from './blueprints';
import type { Fleet } from './fleet';
import type { FleetView } from './view';

/*
 * Which schedules of snapshots a control plane has. Each runs beside the others and keeps snapshots of its own, so one
 * more can never weaken another. The claim, which no tenant can write, remembers the classes and blueprints that have
 * required one, so leaving a class or a blueprint does not end its schedule, with or without the webhook.
 */

/** The source of the schedule in a control plane's own annotations. */
export const OWN = 'own';

export interface SourcedSchedule extends Schedule {
  /** `own`, `class/NAME`, or `blueprint/NAMESPACE/NAME/VARIANT`, where the namespace and the variant may be empty. */
  source: string;
}

export interface Source extends Ref {
  kind: 'own' | 'class' | 'blueprint';
  variant?: string;
}

/** Tenants make Blueprints at will, so a claim remembers only this many of theirs. */
const MOST_TENANT_SOURCES = 8;

const classSource = (name: string): string => `class/${name}`;
const blueprintSource = ({ namespace = '', name }: Ref, variant = ''): string =>
  `blueprint/${namespace}/${name}/${variant}`;

export function readSource(source: string): Source {
  const [kind, first = '', name = '', variant] = source.split('/');
  if (kind === 'blueprint') return { kind, namespace: first || undefined, name, variant: variant || undefined };
  return { kind: kind === 'class' ? kind : 'own', name: first };
}

/** A class or a ClusterBlueprint, which no tenant can edit. */
export function isPlatformSource(source: string): boolean {
  const { kind, namespace } = readSource(source);
  return kind !== 'own' && !namespace;
}

/** How far back a schedule's snapshots go, in seconds. */
export const reachOf = ({ every, keep }: Schedule): number => every * keep;

const covers = (stronger: Schedule, weaker: Schedule): boolean =>
  stronger.every <= weaker.every && reachOf(stronger) >= reachOf(weaker);

export function blueprintSchedule({ spec }: Pick<AnyBlueprint, 'spec'>, variant?: string): Schedule | null | undefined {
  const written =
    spec.variants?.find(({ name }) => name === variant)?.snapshotSchedule ?? spec.controlPlane?.snapshotSchedule;
  return written && readSchedule(written.every, written.keep);
}

/** What a class or a blueprint requires in a namespace now. It is null if that cannot be read. */
export function requiredBy(source: string, home: string, fleet: FleetView): Schedule | null | undefined {
  const { kind, namespace, name, variant } = readSource(source);
  const itsClass = kind === 'class' ? fleet.classes.get({ name }) : undefined;
  if (kind !== 'blueprint') return itsClass && scheduleOf(itsClass);
  // After a move to another organisation, the old one must not decide which snapshots stay.
  if (namespace && namespace !== home && !fleet.ancestorsOf(home).includes(namespace)) return undefined;
  const blueprint = blueprintAt(fleet, { namespace, name });
  return blueprint && blueprintSchedule(blueprint, variant);
}

/** The class and the blueprint that it has now. Anyone can name a blueprint, so it counts only where it is offered. */
export function presentSources(controlPlane: ControlPlane, fleet: FleetView): string[] {
  const { metadata, spec } = controlPlane;
  const record = recordOf(controlPlane);
  const blueprint = record && blueprintAt(fleet, record);
  const isOffered = blueprint && isOpenTo(blueprint, placeOf(fleet, metadata.namespace ?? ''));
  return [
    ...(spec.classRef?.name ? [classSource(spec.classRef.name)] : []),
    ...(isOffered ? [blueprintSource(record, record.variant)] : []),
  ];
}

function rememberedSources(controlPlane: ControlPlane, { claims }: FleetView): string[] {
  const path = pathOf(controlPlane);
  const sources = claims.of(path)?.scheduleSources;
  return sources && holdsPath(claims, controlPlane.metadata, path) ? sources : [];
}

/** The classes and blueprints that may require a schedule of it. */
export function sourcesOf(controlPlane: ControlPlane, fleet: FleetView): string[] {
  return [...new Set([...presentSources(controlPlane, fleet), ...rememberedSources(controlPlane, fleet)])];
}

/** Every schedule that is in effect for a control plane: those that are required of it, and then its own. */
export function schedulesOf(controlPlane: ControlPlane, fleet: FleetView): SourcedSchedule[] {
  const { namespace = '' } = controlPlane.metadata;
  return [...sourcesOf(controlPlane, fleet), OWN].flatMap((source) => {
    const schedule = source === OWN ? scheduleOf(controlPlane) : requiredBy(source, namespace, fleet);
    return schedule ? { ...schedule, source } : [];
  });
}

/**
 * What a control plane's claim should remember. An earlier source is forgotten once it is seen to require nothing, or
 * once a present one of the platform's requires at least as much. A blueprint that is missing may only be out of sight.
 */
export function sourcesToRemember(controlPlane: ControlPlane, fleet: FleetView): string[] {
  const required = (source: string): Schedule | null | undefined =>
    requiredBy(source, controlPlane.metadata.namespace ?? '', fleet);
  const present = presentSources(controlPlane, fleet).filter((source) => required(source) !== undefined);
  const replacements = present.filter(isPlatformSource).flatMap((source) => required(source) ?? []);
  const earlier = rememberedSources(controlPlane, fleet).filter((source) => {
    const schedule = required(source);
    if (schedule) return present.includes(source) || !replacements.some((each) => covers(each, schedule));
    const named = readSource(source);
    return schedule === null || (named.kind === 'blueprint' && !blueprintAt(fleet, named));
  });
  const all = [...new Set([...earlier, ...present])];
  const surplus = all.filter((source) => !isPlatformSource(source)).slice(MOST_TENANT_SOURCES);
  return all.filter((source) => !surplus.includes(source));
}

type Requirer = KubeObject | AnyBlueprint;

/** All that a class or a blueprint says of schedules, as text to compare. It is empty if it says nothing. */
export function scheduleOutline(object: Requirer | undefined): string {
  const { spec } = (object ?? {}) as Partial<AnyBlueprint>;
  const variants = spec?.variants?.filter(({ snapshotSchedule }) => snapshotSchedule) ?? [];
  const parts = [object && scheduleOf(object), spec?.controlPlane?.snapshotSchedule, ...variants];
  return parts.some((part) => part !== undefined) ? JSON.stringify([parts, spec?.namespaceSelector]) : '';
}

/** The control planes that name a class or a blueprint of this name, or whose claims remember one. */
export function subjectsOf({ metadata: { name } }: Requirer, fleet: Fleet): ControlPlane[] {
  return [...fleet.controlPlanes.values()].filter(
    (each) =>
      each.spec.classRef?.name === name ||
      recordOf(each)?.name === name ||
      rememberedSources(each, fleet).some((source) => readSource(source).name === name),
  );
}

/** Calls `visit` for each control plane whose schedules a change to a class or a blueprint may have changed. */
export function followRequirements(fleet: Fleet, visit: (each: ControlPlane) => void, until?: AbortSignal): void {
  const onChange = (next: Requirer | undefined, previous: Requirer | undefined): void => {
    const changed = next ?? previous;
    if (changed && scheduleOutline(next) !== scheduleOutline(previous)) subjectsOf(changed, fleet).forEach(visit);
  };
  for (const store of [fleet.classes, fleet.blueprints, fleet.clusterBlueprints]) store.subscribe(onChange, until);
}
