import type { Fleet } from '../fleet/fleet';
import { problem, type Problem } from '../guards/problem';
import type { Ref } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';
import type { ControlPlane } from '../schemas/kplane';
import { isOpenTo, placeOf } from './offer';
import { recordOf } from './record';

/** A record counts only in a Blueprint's own tree, so that another tenant cannot pin it by writing one. */
export function usersOfBlueprint({ namespace: home, name }: Ref, fleet: Fleet): ControlPlane[] {
  return fleet
    .recordersOfBlueprint({ namespace: home, name })
    .filter(
      ({ metadata: { namespace = '', deletionTimestamp } }) =>
        !deletionTimestamp && (!home || home === namespace || fleet.ancestorsOf(namespace).includes(home)),
    );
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
  const users = usersOfBlueprint(previous.metadata, fleet).filter(({ metadata }) =>
    isOpenTo(previous, placeOf(fleet, metadata.namespace ?? '')),
  );
  const refuse = (field: string, subject: string): Problem =>
    problem('InUse', field, `${subject} is in use. Delete its control planes, or detach them from it, first.`);
  if (!next) return users.length > 0 ? [refuse('name', `The blueprint "${name}"`)] : [];

  const used = new Set(users.map((user) => recordOf(user)?.variant));
  const kept = new Set(next.spec.variants?.map((variant) => variant.name));
  return (previous.spec.variants ?? [])
    .filter((variant) => used.has(variant.name) && !kept.has(variant.name))
    .map((variant) => refuse('spec.variants', `The variant "${variant.name}"`));
}
