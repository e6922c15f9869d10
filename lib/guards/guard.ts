import type { Claims } from '../claims/claim';
import { pathOf } from '../control-planes/control-plane';
import type { Fleet } from '../fleet/fleet';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { hostnameProblems, managementNamespaceProblems, nameProblems, namespaceDeletionProblems } from './names';
import { destroyProblems, newPathProblems, pathProblems, type PathRights } from './path';
import { problem, type Problem, type World } from './problem';
import { classProblems, endpointProblems, registrationProblems } from './references';

export type Guarded = ControlPlane | Registration;

export type Change =
  | ({ action: 'create'; object: Guarded } & PathRights)
  | { action: 'update'; object: Guarded; previous: Guarded }
  | { action: 'delete' | 'inspect'; object: Guarded };

/** The one judge of whether an object, or a change to it, could harm another tenant or could never work. */
export function guard(change: Change, claims: Claims, fleet: Fleet): Problem[] {
  const world = { claims, fleet };
  const { object } = change;
  switch (change.action) {
    case 'inspect':
      return standingProblems(object, world);
    case 'create':
      return isRegistration(object) ? registrationProblems(object, fleet) : createProblems(object, world, change);
    case 'update':
      return updateProblems(object, change.previous, world);
    case 'delete':
      return isRegistration(object)
        ? []
        : [...destroyProblems(object, world), ...namespaceDeletionProblems(object, fleet)];
  }
}

function isRegistration(object: Guarded): object is Registration {
  return 'controlPlaneRef' in object.spec;
}

function createProblems(controlPlane: ControlPlane, world: World, rights: PathRights): Problem[] {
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
  return [
    ...nameProblems(controlPlane, fleet),
    ...classProblems(controlPlane, fleet),
    ...ofPath,
    ...managementNamespaceProblems(controlPlane, fleet, true),
    ...hostnameProblems(controlPlane, fleet),
    ...endpointProblems(controlPlane, fleet, true),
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

/** Only what the edit adds counts, so that an object that is already wrong can be repaired. */
function updateProblems(object: Guarded, previous: Guarded, world: World): Problem[] {
  if (!isRegistration(object) && !isRegistration(previous) && pathOf(object) !== pathOf(previous)) {
    return [
      problem('ClusterPathImmutable', 'clusterPath', `The cluster path cannot change from "${pathOf(previous)}".`),
    ];
  }
  const known = new Set(standingProblems(previous, world).map(({ message }) => message));
  return standingProblems(object, world).filter(({ message }) => !known.has(message));
}
