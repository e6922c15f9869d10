import { clusterScoped } from '../schemas/crd';
import { without, type TenantObject, type Transition } from './layout';

/** The dry runs of a change of scope, and what the API server judged them by. */
export interface Rehearsal {
  trials: TenantObject[];
  /** Changes with any admission webhook or policy. Undefined if those could not all be read. */
  admission: string | undefined;
}

/** The objects that will be created again under a new CRD, without a namespace so that the old CRD can judge them. */
export function trialsOf({ from, to }: Transition): TenantObject[] {
  const swapped = new Set(clusterScoped(from.crds).map(({ spec }) => spec.names.kind));
  return without(to.objects, from.objects)
    .filter(({ kind = '' }) => swapped.has(kind))
    .map((object) => ({ ...object, metadata: { ...object.metadata, namespace: undefined } }));
}

/** The trials that an earlier rehearsal does not vouch for, because they or the admission rules have changed since. */
export function untried({ trials, admission }: Rehearsal, earlier: Rehearsal | undefined): TenantObject[] {
  if (admission === undefined || admission !== earlier?.admission) return trials;
  const passed = new Set(earlier.trials.map((trial) => JSON.stringify(trial)));
  return trials.filter((trial) => !passed.has(JSON.stringify(trial)));
}
