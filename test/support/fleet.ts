import { claimRecord } from '@/lib/claims/claim';
import { DESTROYED_FORMAT, destroyedIn, destroyedRef } from '@/lib/claims/destroyed';
import { WritableFleet, type Fleet } from '@/lib/fleet/fleet';
import { refOf } from '@/lib/kube/object';
import { buildRecord } from '@/lib/state';

export const SEEDED = { seed: 20261225, numRuns: 200 };

/** A ControlPlane from `namespace/name`. `path` is short for its clusterPath. */
export function plane(key: string, { path = undefined, metadata = {}, status = undefined, ...spec } = {}) {
  return {
    metadata: { ...refOf(key), ...metadata },
    spec: { ...spec, ...(path && { virtual: { clusterPath: path } }) },
    status,
  };
}

/** A Fleet filled by hand. `claims` maps a path to its holder's `namespace/name`. */
export function fleetOf({
  planes = [],
  claims = {},
  destroyed = [],
  classes = {},
  namespaces = [],
  endpoints = [],
  routes = [],
  profile = 'qualified',
} = {}) {
  const fleet = new WritableFleet(profile ?? undefined);
  const holders = Object.values(claims).map(refOf);
  for (const { namespace } of [...planes.map(({ metadata }) => metadata), ...holders]) {
    if (namespace) fleet.namespaces.set({ metadata: { name: namespace, uid: `uid-${namespace}` } });
  }
  for (const metadata of namespaces) fleet.namespaces.set({ metadata });
  for (const [name, spec] of Object.entries(classes)) fleet.classes.set({ metadata: { name }, spec });
  for (const [path, key] of Object.entries(claims)) {
    const { namespace, name } = refOf(key);
    fleet.claimRecords.set(
      claimRecord({ path, holder: { namespace, namespaceUid: `uid-${namespace}`, name }, seen: true, claimedAt: '' }),
    );
  }
  for (const path of destroyed) destroy(fleet, path);
  fleet.controlPlanes.replace(planes);
  fleet.endpoints.replace(endpoints);
  fleet.routes.replace(routes);
  return fleet;
}

export function destroy({ destroyedRecords }: Fleet, path: string) {
  destroyedRecords.set(withDestroyed(destroyedRecords.get(destroyedRef(path)), path));
}

/** The record that lists `path` as destroyed, given the one that is there now. */
export function withDestroyed(record, path: string) {
  return buildRecord(DESTROYED_FORMAT, destroyedRef(path).name, { paths: new Set(destroyedIn(record)).add(path) });
}
