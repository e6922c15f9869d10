import { keyOf, type Ref } from '../kube/object';
import type { ControlPlane } from '../schemas/kplane';
import type { Usage } from './api';
import type { FleetView } from './view';
import { isVisible, type Visibility } from './query';

const USERS_NAMED = 50;

export function controlPlanesOf(fleet: FleetView, namespaces: Iterable<string>): ControlPlane[] {
  return [...namespaces].flatMap((namespace) => fleet.controlPlanes.inNamespace(namespace));
}

export function visibleAmong(users: ControlPlane[], visibility: Visibility): ControlPlane[] {
  return users.filter(({ metadata }) => isVisible(visibility, metadata.namespace));
}

/** The count, and the first few by name. A class may have the whole fleet for users, so they are not all sorted. */
export function usageOf(users: ControlPlane[]): Usage {
  const first: { key: string; ref: Ref }[] = [];
  for (const { metadata } of users) {
    const key = keyOf(metadata);
    const place = first.findLastIndex((other) => other.key < key) + 1;
    if (place === USERS_NAMED) continue;
    first.splice(place, 0, { key, ref: { namespace: metadata.namespace, name: metadata.name } });
    first.splice(USERS_NAMED);
  }
  return { total: users.length, items: first.map(({ ref }) => ref) };
}
