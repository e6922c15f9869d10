import type { Claim } from '../claims/claim';
import type { KubeObject, ObjectMeta } from '../kube/object';
import type { ReadonlyStore } from '../kube/store';
import type { Fleet } from './fleet';
import { isVisible, type Visibility } from './query';
import type { Counts } from './tally';

/**
 * The part of the fleet that one reader may see. It lacks the indexes that cross tenants, such as who else uses a path,
 * so it cannot be passed where a guard needs the whole fleet. The whole fleet can be passed in its place.
 */
export type FleetView = Pick<
  Fleet,
  | 'controlPlanes'
  | 'endpoints'
  | 'registrations'
  | 'namespaces'
  | 'blueprints'
  | 'quotas'
  | 'claims'
  | 'claimsIn'
  | 'usersOfClass'
  | 'recordersOfBlueprint'
  | 'registrationsOf'
  | 'endpointOf'
  | 'classes'
  | 'clusterBlueprints'
  | 'naming'
  | 'classOf'
  | 'addonHoldOf'
  | 'snapshotStandingOf'
  | 'freezeOf'
  | 'idleCountOf'
  | 'managementNamespaceOf'
  | 'hostnameOf'
  | 'hostOf'
  | 'ancestorsOf'
  | 'allowedClassesIn'
> & { readonly tally: Counts };

export function viewOfFleet(fleet: Fleet, visibility: Visibility): FleetView {
  if (visibility === 'all') return fleet;
  const isShown = ({ metadata }: KubeObject): boolean => isVisible(visibility, metadata.namespace);
  // The claim on a destroyed path has no holder, and so names nobody.
  const isOwn = (claim: Claim | undefined): boolean => !claim?.holder || isVisible(visibility, claim.holder.namespace);
  const controlPlanes = within(fleet.controlPlanes, () => visibility);
  let lines: Set<string> | undefined;
  let tally: Counts | undefined;
  return {
    controlPlanes,
    endpoints: within(fleet.endpoints, () => visibility),
    registrations: within(fleet.registrations, () => visibility),
    quotas: within(fleet.quotas, () => visibility),
    namespaces: within(fleet.namespaces, () => visibility, 'name'),
    // An organisation can share a blueprint with its projects.
    blueprints: within(
      fleet.blueprints,
      () => (lines ??= new Set([...visibility].flatMap((name) => [name, ...fleet.ancestorsOf(name)]))),
    ),
    claims: {
      ...fleet.claims,
      of: (path) => [fleet.claims.of(path)].find(isOwn),
      heldBy: (holder) => fleet.claims.heldBy(holder).filter(isOwn),
    },
    claimsIn: (uid) => fleet.claimsIn(uid).filter(isOwn),
    get tally() {
      return (tally ??= fleet.tally.within(visibility));
    },
    usersOfClass: (name) => [...controlPlanes.values()].filter(({ spec }) => spec.classRef?.name === name),
    recordersOfBlueprint: (ref) => fleet.recordersOfBlueprint(ref).filter(isShown),
    registrationsOf: (ref) => fleet.registrationsOf(ref).filter(isShown),
    endpointOf: (object) => (isShown(object) ? fleet.endpointOf(object) : undefined),

    // The rest is the platform's own, or follows from the object that is passed in.
    classes: fleet.classes,
    clusterBlueprints: fleet.clusterBlueprints,
    naming: fleet.naming,
    addonHoldOf: (object) => fleet.addonHoldOf(object),
    snapshotStandingOf: (object) => fleet.snapshotStandingOf(object),
    freezeOf: (object) => fleet.freezeOf(object),
    idleCountOf: (object) => fleet.idleCountOf(object),
    classOf: (object) => fleet.classOf(object),
    managementNamespaceOf: (object) => fleet.managementNamespaceOf(object),
    hostnameOf: (object) => fleet.hostnameOf(object),
    hostOf: (object) => fleet.hostOf(object),
    ancestorsOf: (name) => fleet.ancestorsOf(name),
    allowedClassesIn: (name) => fleet.allowedClassesIn(name),
  };
}

/** A store as far as it lies in some namespaces. Listing it costs as much as those hold, however large the rest is. */
function within<T extends KubeObject>(
  store: ReadonlyStore<T>,
  namespaces: () => ReadonlySet<string>,
  field: 'namespace' | 'name' = 'namespace',
): ReadonlyStore<T> {
  const has = (ref: Partial<ObjectMeta> | undefined): boolean => namespaces().has(ref?.[field] ?? '');
  const all = (): T[] =>
    [...namespaces()].flatMap((name) => (field === 'name' ? (store.get({ name }) ?? []) : store.inNamespace(name)));
  return {
    get size() {
      return all().length;
    },
    get: (ref) => (has(ref) ? store.get(ref) : undefined),
    values: () => all().values(),
    inNamespace: (namespace) => (has({ namespace }) ? store.inNamespace(namespace) : []),
    subscribe: (listener, until) =>
      store.subscribe((next, previous) => has((next ?? previous)?.metadata) && listener(next, previous), until),
  };
}
