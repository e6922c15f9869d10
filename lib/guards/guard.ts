import { isHeldBy } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { gitOpsToolOf } from '../kube/gitops';
import type { KubeObject } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';
import { pathOf } from '../schemas/control-plane';
import { REGISTRATIONS } from '../schemas/kinds';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from '../schemas/kplane';
import { classAnnotationProblems, classRuleProblems } from './classes';
import { writtenEndpointProblems, type KnownUrls } from './endpoint';
import { frozenNamespaceProblems, frozenProblems } from './freeze';
import { blueprintInUseProblems, classInUseProblems } from './in-use';
import {
  classLifetimeProblems,
  lifetimeProblems,
  protectedDeletionProblems,
  protectedNamespaceProblems,
} from './lifetime';
import {
  borrowedHostnameProblems,
  hostnameProblems,
  managementNamespaceProblems,
  nameProblems,
  namespaceDeletionProblems,
} from './names';
import { destroyProblems, newPathProblems, pathProblems, type PathRights } from './path';
import { problem, type Problem, type World } from './problem';
import { classProblems, endpointProblems, registrationProblems } from './references';

export type Guarded = ControlPlane | Registration;

export interface CreateRights extends PathRights {
  /** For what Planedeck creates to purge a path, or creates again in a repair. The rules on classes must stop neither. */
  keepsClass?: boolean;
}

export type Change =
  | ({ action: 'create'; object: Guarded } & CreateRights)
  /** Whether a control plane that exists keeps to the rules on classes in the namespace that `object` names. */
  | { action: 'place'; object: ControlPlane }
  /** With `repair`, a control plane may leave a path that was never its own. The caller then claims the new one. */
  | { action: 'update'; object: Guarded; previous: Guarded; repair?: PathRights; mayProtect?: boolean }
  | { action: 'expose'; object: Endpoint; previous?: Endpoint; limits?: KnownUrls }
  | { action: 'delete' | 'inspect'; object: Guarded }
  | { action: 'deleteClass'; object: ControlPlaneClass }
  | { action: 'writeClass'; object: ControlPlaneClass; previous?: ControlPlaneClass }
  | { action: 'deleteNamespace'; controlPlanes: KubeObject[] }
  /** Without `previous` it is a create, and without `object` a deletion. */
  | { action: 'changeBlueprint'; object?: AnyBlueprint; previous?: AnyBlueprint };

/**
 * The one judge of whether an object, or a change to it, could harm another tenant or could never work. A write that
 * takes or erases a path passes `claims` fresh from the API server, since the fleet's may lag.
 */
export function guard(change: Change, fleet: Fleet, claims = fleet.claims): Problem[] {
  const world = { claims, fleet };
  if (change.action === 'expose') return added((side) => writtenEndpointProblems(side, world, change.limits), change);
  if (change.action === 'deleteClass') return classInUseProblems(change.object, fleet);
  if (change.action === 'writeClass')
    return [classLifetimeProblems, classAnnotationProblems].flatMap((of) => of(change.object, change.previous, fleet));
  if (change.action === 'place') return classRuleProblems(change.object, fleet);
  if (change.action === 'deleteNamespace')
    return [
      ...frozenNamespaceProblems(change.controlPlanes, fleet),
      ...protectedNamespaceProblems(change.controlPlanes),
    ];
  if (change.action === 'changeBlueprint')
    return change.previous ? blueprintInUseProblems(change.previous, change.object, fleet) : [];
  const { object } = change;
  switch (change.action) {
    case 'inspect':
      return standingProblems(object, world);
    case 'create':
      return isRegistration(object) ? registrationProblems(object, fleet) : createProblems(object, world, change);
    case 'update': {
      const { previous, repair, mayProtect } = change;
      const problems = updateProblems(object, previous, world, repair);
      if (isRegistration(object) || isRegistration(previous)) return problems;
      // So a new rule binds nothing that exists, until someone changes its class.
      const isSameClass = (object.spec.classRef?.name ?? '') === (previous.spec.classRef?.name ?? '');
      return [
        ...problems,
        ...(isSameClass ? [] : classRuleProblems(object, fleet)),
        ...lifetimeProblems(object, previous, fleet, mayProtect),
      ];
    }
    case 'delete':
      return isRegistration(object)
        ? []
        : [
            ...frozenProblems(object, fleet, 'it cannot be deleted'),
            ...protectedDeletionProblems(object, fleet),
            ...destroyProblems(object, world),
            ...namespaceDeletionProblems(object, fleet),
          ];
  }
}

interface ExpiryHold {
  reason: string;
  /** It comes from the control plane or its class. Any other, such as a shared path, ends when a neighbour changes. */
  isOwn: boolean;
}

/** What keeps Planedeck from deleting a control plane at its expiry, until someone ends it. */
export function lastingHold(object: ControlPlane, fleet: Fleet): ExpiryHold | undefined {
  const tool = gitOpsToolOf(object);
  if (tool) return { reason: `${tool} would create it again. Remove it from Git instead.`, isOwn: true };
  const refusal = guard({ action: 'delete', object }, fleet).find(({ blocking }) => blocking);
  return (
    refusal && { reason: refusal.message, isOwn: ['Frozen', 'Protected', 'DestroyForbidden'].includes(refusal.code) }
  );
}

function isRegistration(object: Guarded): object is Registration {
  // The kind first: a control plane from a file may hold any field at all.
  return object.kind ? object.kind === REGISTRATIONS.kind : 'controlPlaneRef' in object.spec;
}

function createProblems(controlPlane: ControlPlane, world: World, rights: CreateRights): Problem[] {
  const { fleet } = world;
  const { namespace, name } = controlPlane.metadata;
  if (fleet.controlPlanes.get(controlPlane.metadata)) {
    return [
      problem(
        'AlreadyExists',
        'name',
        `A control plane named "${name}" already exists in ${namespace ?? 'this cluster'}.`,
      ),
    ];
  }
  const ofPath = newPathProblems(controlPlane, world, rights);
  // The hostname comes from the path, so a collision there would tell a tenant which paths exist.
  if (ofPath.some(({ code }) => code === 'CustomClusterPath')) return ofPath;
  const borrowed = rights.platformAdmin ? [] : borrowedHostnameProblems(controlPlane, fleet);
  if (borrowed.length > 0) return borrowed;
  return [
    ...nameProblems(controlPlane, fleet),
    ...classProblems(controlPlane, fleet),
    ...(rights.keepsClass ? [] : classRuleProblems(controlPlane, fleet)),
    ...ofPath,
    ...managementNamespaceProblems(controlPlane, fleet, true),
    ...hostnameProblems(controlPlane, fleet),
    ...endpointProblems(controlPlane, fleet, true),
    ...lifetimeProblems(controlPlane, undefined, fleet),
  ];
}

function standingProblems(object: Guarded, world: World): Problem[] {
  const { fleet } = world;
  if (isRegistration(object)) return registrationProblems(object, fleet);
  return [
    ...nameProblems(object, fleet),
    ...classProblems(object, fleet),
    ...pathProblems(object, world),
    ...destroyProblems(object, world),
    ...managementNamespaceProblems(object, fleet, false),
    ...hostnameProblems(object, fleet),
    ...endpointProblems(object, fleet, false),
  ];
}

function updateProblems(object: Guarded, previous: Guarded, world: World, repair?: PathRights): Problem[] {
  const addedTo = (before: Guarded): Problem[] =>
    added((side) => standingProblems(side, world), { object, previous: before });
  if (isRegistration(object) || isRegistration(previous)) return addedTo(previous);
  const { claims, fleet } = world;
  const borrowed = added((side) => borrowedHostnameProblems(side, fleet), { object, previous });
  if (borrowed.length > 0) return borrowed;
  if (pathOf(object) === pathOf(previous)) return addedTo(previous);

  const holdsIt = isHeldBy(claims.of(pathOf(previous)), claims.holderFor(previous.metadata));
  if (!repair || holdsIt || pathProblems(previous, world).length === 0)
    return [
      problem(
        'ClusterPathImmutable',
        'clusterPath',
        `The cluster path cannot change from "${pathOf(previous)}". Leave it out to keep that one.`,
      ),
    ];
  // Its Endpoint still names the old path, and can be corrected only after this. Whatever else changes is judged as usual.
  const ofPath = newPathProblems(object, world, repair);
  if (ofPath.some(({ blocking }) => blocking)) return ofPath;
  return [...ofPath, ...addedTo({ ...previous, spec: { ...previous.spec, virtual: object.spec.virtual } })];
}

/** Only what an edit adds counts, so that an object that is already wrong can be repaired. */
function added<T>(problemsOf: (side: T) => Problem[], { object, previous }: { object: T; previous?: T }): Problem[] {
  const known = new Set((previous ? problemsOf(previous) : []).map(({ message }) => message));
  return problemsOf(object).filter(({ message }) => !known.has(message));
}
