import { isOpenTo, placeOf, usesBlueprint } from '../fleet/blueprints';
import type { Fleet } from '../fleet/fleet';
import type { AnyBlueprint } from '../schemas/blueprint';
import { recordOf } from '../schemas/blueprint-record';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';
import { problem, type Problem } from './problem';

export function classInUseProblems({ metadata: { name } }: ControlPlaneClass, fleet: Fleet): Problem[] {
  // One that is being deleted counts too: the operator has yet to read its policy from the class.
  if (fleet.usersOfClass(name).length === 0) return [];
  return [problem('InUse', 'name', `The class "${name}" is in use. Move its control planes to another class first.`)];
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
  // Anyone can write a record, so one pins a ClusterBlueprint only from a namespace that it is open to. A Blueprint's
  // users are all in its own tree, and still count once it is no longer shared with them.
  const pins = (user: ControlPlane): boolean =>
    usesBlueprint(user, previous.metadata, fleet) &&
    (!!namespace || isOpenTo(previous, placeOf(fleet, user.metadata.namespace ?? '')));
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
