import type { Fleet } from '../fleet/fleet';
import type { Visibility } from '../fleet/query';
import { controlPlanesOf, visibleAmong } from '../fleet/usage';
import { problem, type Problem } from '../guards/problem';
import { isSameRef, type Ref } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';
import type { ControlPlane } from '../schemas/kplane';
import { isOpenTo, placeOf } from './offer';
import { recordOf } from '../schemas/blueprint-record';

/** A record counts only in a Blueprint's own tree, so that another tenant cannot pin it by writing one. */
function isUser(controlPlane: ControlPlane, blueprint: Ref, fleet: Fleet): boolean {
  const { namespace = '', deletionTimestamp } = controlPlane.metadata;
  const record = recordOf(controlPlane);
  if (deletionTimestamp || !record || !isSameRef(record, blueprint)) return false;
  const home = blueprint.namespace;
  return !home || home === namespace || fleet.ancestorsOf(namespace).includes(home);
}

export function usersOfBlueprint(blueprint: Ref, fleet: Fleet, visibility: Visibility = 'all'): ControlPlane[] {
  // The whole fleet may use a ClusterBlueprint, so a tenant's part of that is found from their namespaces.
  const candidates =
    visibility === 'all' || blueprint.namespace
      ? visibleAmong(fleet.recordersOfBlueprint(blueprint), visibility)
      : controlPlanesOf(fleet, visibility);
  return candidates.filter((candidate) => isUser(candidate, blueprint, fleet));
}

/** A variant or blueprint in use cannot be removed. `next` is undefined for a deletion. */
export function blueprintInUseProblems(
  previous: AnyBlueprint,
  next: AnyBlueprint | undefined,
  fleet: Fleet,
): Problem[] {
  const { namespace, name } = previous.metadata;
  // Refusing would leave the namespace terminating for ever.
  if (namespace && fleet.namespaces.get({ name: namespace })?.metadata.deletionTimestamp) return [];
  // Anyone can write a record, so one from a namespace that the blueprint is closed to pins nothing.
  const pins = (user: ControlPlane): boolean =>
    isUser(user, previous.metadata, fleet) && isOpenTo(previous, placeOf(fleet, user.metadata.namespace ?? ''));
  const recorders = fleet.recordersOfBlueprint(previous.metadata);
  const refuse = (field: string, subject: string): Problem =>
    problem('InUse', field, `${subject} is in use. Delete its control planes, or detach them from it, first.`);
  if (!next) return recorders.some(pins) ? [refuse('name', `The blueprint "${name}"`)] : [];

  const kept = new Set(next.spec.variants?.map((variant) => variant.name));
  return (previous.spec.variants ?? [])
    .filter((variant) => !kept.has(variant.name))
    .filter((variant) => recorders.some((user) => recordOf(user)?.variant === variant.name && pins(user)))
    .map((variant) => refuse('spec.variants', `The variant "${variant.name}"`));
}
