import { creatorOf, isHeldBy, readClaim, type Claim } from '../claims/claim';
import { destroyedIn } from '../claims/destroyed';
import type { Service } from '../controllers/record';
import { endpointName } from '../endpoints/managed';
import type { Fleet } from '../fleet/fleet';
import { WAKE_ANNOTATION } from '../kube/manifest';
import { isManagedByPlanedeck, type KubeObject } from '../kube/object';
import type { ReadonlyStore } from '../kube/store';
import type { Pipeline } from '../pipelines/record';
import { isOwnedBy, ROTATION_ANNOTATION, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane, Endpoint } from '../schemas/kplane';
import { holderOfPath } from '../snapshots/destroyed';
import { STATE_NAMESPACE } from '../state';
import { sourceOf } from '../tenants/copies';
import type { Forest } from '../tenants/forest';
import { memberRoleOf } from '../tenants/subjects';
import { ORIGIN_ANNOTATION, originOf, type SavedClaim, type SavedState } from './state';

/** These only nudge kplane's operator. */
const PASSING_ANNOTATIONS = [WAKE_ANNOTATION, ROTATION_ANNOTATION];

/** An object without what its cluster wrote. */
export function savedForm<T extends KubeObject>(object: T): T {
  const { name, namespace, labels, annotations = {} } = object.metadata;
  const kept = Object.entries(annotations).filter(([key]) => !PASSING_ANNOTATIONS.includes(key));
  const metadata = { name, namespace, labels, annotations: kept.length > 0 ? Object.fromEntries(kept) : undefined };
  // The items of a list lack the type that those of a watch have.
  const untyped = Object.entries(object).filter(([key]) => !['apiVersion', 'kind', 'status'].includes(key));
  return { ...Object.fromEntries(untyped), metadata } as T;
}

/**
 * The tenants whose namespace is going, has gone or has been replaced, although nobody deleted them through Planedeck.
 * That is what the wiping of a cluster looks like, so what was last saved of them stays until an admin forgets them.
 */
export function vanishingTenants(forest: Forest): string[] {
  return forest.tree.entries.flatMap((entry) => {
    const isSound = forest.isLiving(entry) && !forest.namespaces.get(entry)?.metadata.deletionTimestamp;
    return entry.uid && !entry.busySince && !isSound ? entry.name : [];
  });
}

/** kplane's operator makes an Endpoint and a route only for a control plane that names no Endpoint yet. */
function isExposedByOperator(controlPlane: ControlPlane, fleet: Fleet): boolean {
  const endpoint = fleet.endpointOf(controlPlane);
  return (
    endpoint?.metadata.name === endpointName(controlPlane.metadata.name) &&
    !wantsManagedEndpoint(controlPlane) &&
    !isManagedByPlanedeck(endpoint) &&
    isOwnedBy(endpoint, controlPlane.metadata) &&
    fleet.classOf(controlPlane)?.spec.gateway !== undefined
  );
}

function isMadeAgain(endpoint: Endpoint, fleet: Fleet): boolean {
  const users = fleet.usersOfEndpoint(endpoint.metadata);
  // What a deleted control plane owned is about to be collected.
  if (users.length === 0) return Boolean(endpoint.metadata.ownerReferences?.length);
  return users.some((user) =>
    wantsManagedEndpoint(user) ? isManagedByPlanedeck(endpoint) : isExposedByOperator(user, fleet),
  );
}

type ConfirmedService = (controlPlane: ControlPlane) => Service | undefined;

function savedClaim(claim: Claim, fleet: Fleet, confirmed: ConfirmedService): SavedClaim | [] {
  const { path, holder, seen, claimedAt, underDestroy, keptApart } = claim;
  const user = holderOfPath(path, fleet);
  if (!seen && !user) return [];
  const home =
    holder && isHeldBy(claim, fleet.claims.holderFor(holder)) && fleet.namespaces.get({ name: holder.namespace });
  return {
    path,
    holder: home ? { ...holder, namespaceUid: originOf(home) } : holder,
    claimedAt,
    underDestroy,
    keptApart,
    scheduleSources: claim.scheduleSources,
    createdBy: user && creatorOf(fleet.claims, user.metadata, path),
    controllers: user && confirmed(user),
    freeze: fleet.freezeAt(path),
  };
}

/** The state that the caches show, without the add-ons' files and without the vanishing tenants. */
export function collectState(
  fleet: Fleet,
  forest: Forest,
  confirmed: ConfirmedService,
  pipelinesOf: (tenant: string) => Pipeline[] = () => [],
): SavedState {
  const vanishing = new Set(vanishingTenants(forest));
  const isSound = (name: string): boolean => {
    const metadata = fleet.namespaces.get({ name })?.metadata;
    return Boolean(metadata && !metadata.deletionTimestamp && name !== STATE_NAMESPACE && !vanishing.has(name));
  };
  const living = <T extends KubeObject>(store: ReadonlyStore<T>): T[] =>
    [...store.values()].filter(
      ({ metadata: { namespace, deletionTimestamp } }) => !deletionTimestamp && (!namespace || isSound(namespace)),
    );
  const saved = <T extends KubeObject>(store: ReadonlyStore<T>): T[] => living(store).map(savedForm);

  const tenants = forest.tree.entries.filter(({ name, uid, busySince }) => uid && !busySince && isSound(name));
  const controlPlanes = living(fleet.controlPlanes).map((each) =>
    savedForm(isExposedByOperator(each, fleet) ? { ...each, spec: { ...each.spec, endpointRef: undefined } } : each),
  );
  const endpoints = living(fleet.endpoints).flatMap((each) => (isMadeAgain(each, fleet) ? [] : savedForm(each)));
  const [blueprints, registrations] = [saved(fleet.blueprints), saved(fleet.registrations)];
  const claims = [...fleet.claimRecords.values()]
    .map(readClaim)
    .filter(({ path }) => !fleet.claims.of(path)?.destroyed)
    .flatMap((claim) => savedClaim(claim, fleet, confirmed));

  const homes = new Set([
    ...tenants.map(({ name }) => name),
    ...[...controlPlanes, ...endpoints, ...blueprints, ...registrations].map(({ metadata }) => metadata.namespace),
    ...claims.map(({ holder }) => holder?.namespace),
  ]);
  const namespaces = [...homes].flatMap((name = '') => (isSound(name) && fleet.namespaces.get({ name })) || []);
  return {
    namespaces: namespaces.map((each) => {
      const { metadata } = savedForm(each);
      const annotations = { ...metadata.annotations, [ORIGIN_ANNOTATION]: originOf(each) };
      // Its activity is kept by its UID in this cluster.
      const { uid } = each.metadata;
      return { metadata: { ...metadata, annotations, ...(uid !== originOf(each) && { uid }) } };
    }),
    destroyed: [...fleet.destroyedRecords.values()].flatMap((record) => [...destroyedIn(record)]),
    claims,
    tenants,
    classes: saved(fleet.classes),
    clusterBlueprints: saved(fleet.clusterBlueprints),
    blueprints,
    addonFiles: [],
    addons: saved(fleet.addons),
    endpoints,
    controlPlanes,
    registrations,
    pipelines: namespaces.flatMap(({ metadata: { name: namespace } }) =>
      pipelinesOf(namespace).map((pipeline) => ({ metadata: { namespace, name: pipeline.name }, pipeline })),
    ),
    members: namespaces
      .flatMap(({ metadata }) => forest.ownBindingsIn(metadata.name))
      .filter((each) => memberRoleOf(each) && !sourceOf(each) && !each.metadata.deletionTimestamp)
      .map(savedForm),
    organisations: saved(forest.organisations),
  };
}
