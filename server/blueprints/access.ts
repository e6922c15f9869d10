import { resourceOfBlueprint } from '@/lib/blueprints/kinds';
import { AppError } from '@/lib/errors';
import {
  blueprintAt,
  blueprintsAbove,
  findOffered,
  isOpenTo,
  openTo,
  placeOf,
  type Place,
} from '@/lib/fleet/blueprints';
import type { Fleet } from '@/lib/fleet/fleet';
import { isEmpty, isVisible, type Visibility } from '@/lib/fleet/query';
import { compareText, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import type { AnyBlueprint, BlueprintChoice } from '@/lib/schemas/blueprint';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS } from '@/lib/schemas/kinds';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import type { Actor } from '../cluster/actor';
import type { Cluster, Context, ReadContext } from '../cluster/cluster';
import { mapAtOnce } from '../process/timing';

/*
 * A blueprint is shown to whoever may read it, and to those to whom it is offered: users of a namespace that a
 * ClusterBlueprint selects or an ancestor's Blueprint is shared with. No RoleBinding of theirs could grant either.
 */

const REVIEWS_AT_ONCE = 16;

/** Why blueprints are off, if they are. */
export function blueprintsUnavailable({ watches }: Cluster): string | null {
  const states = [BLUEPRINTS, CLUSTER_BLUEPRINTS].map((resource) => watches.stateOf(resource));
  const remedy = 'A platform admin can run "planedeck install".';
  if (states.includes('absent')) return `The Blueprint CRDs are not installed. ${remedy}`;
  return states.includes('forbidden') ? `Planedeck's own identity may not watch blueprints. ${remedy}` : null;
}

export function requireBlueprints(cluster: Cluster): void {
  const reason = blueprintsUnavailable(cluster);
  if (reason) throw new AppError('Unavailable', reason, { field: 'blueprint' });
}

function mayRead(actor: Actor, { namespace, name }: Ref): Promise<boolean> {
  return actor.can(permission('get', resourceOfBlueprint({ namespace }), { namespace, name }));
}

/** For an actor who has a right to control planes in `namespace`. One that is closed to them looks like none at all. */
export async function offeredBlueprint(
  { cluster, actor, fleet }: ReadContext,
  choice: BlueprintChoice,
  namespace: string,
): Promise<AnyBlueprint> {
  requireBlueprints(cluster);
  const found = findOffered(fleet, choice, placeOf(fleet, namespace));
  if (found && (found.metadata.namespace !== namespace || (await mayRead(actor, found.metadata)))) return found;
  const message = `No ${choice.kind} named "${choice.name}" is available to you in ${namespace}.`;
  throw new AppError('BlueprintNotFound', message, { field: 'blueprint' });
}

export interface Catalog {
  fleet: Fleet;
  /** Where the actor may list control planes. */
  visibility: Visibility;
  entries: { blueprint: AnyBlueprint; readable: boolean }[];
  /** The namespace that was asked about, if the actor has a footing there. */
  tenant?: string;
}

/** The blueprints that the actor can see: all of them, those open to one namespace, or the one at `only`. */
export async function catalogOf(
  { cluster, actor }: Context,
  { namespace, only }: { namespace?: string; only?: Ref } = {},
): Promise<Catalog> {
  const [{ fleet, visibility }, creatable] = await Promise.all([
    cluster.openList(actor, { named: namespace, trial: true }),
    actor.visibility('create', namespace),
  ]);
  const hasFooting = (home: string): boolean => isVisible(visibility, home) || isVisible(creatable, home);
  const everywhere = visibility === 'all' || creatable === 'all';
  // Not worked out for one who may read every blueprint, since their namespaces are the whole fleet's.
  let places: Place[] | undefined;
  const placesOf = (): Place[] => {
    if (namespace) return hasFooting(namespace) ? [placeOf(fleet, namespace)] : [];
    const homes = everywhere
      ? [...fleet.namespaces.values()].map(({ metadata }) => metadata.name)
      : new Set([...visibility, ...creatable]);
    return [...homes].map((home) => placeOf(fleet, home));
  };

  // Asked cluster-wide first, and then only where the actor has a footing, so the reviews do not grow with the fleet.
  const listsAll = await actor.can(permission('list', BLUEPRINTS));
  const isReadable = async ({ namespace: home, name }: Ref): Promise<boolean> => {
    if (only) return mayRead(actor, { namespace: home, name });
    if (!home) return actor.can(permission('list', CLUSTER_BLUEPRINTS));
    return (
      listsAll ||
      ((home === namespace || hasFooting(home)) && actor.can(permission('list', BLUEPRINTS, { namespace: home })))
    );
  };

  function candidatesOf(): AnyBlueprint[] {
    if (only) return [blueprintAt(fleet, only) ?? []].flat();
    // What is open to a namespace would tell a stranger its labels and its ancestors.
    if (namespace) return openTo(fleet, placesOf()[0] ?? { name: namespace, ancestors: [] });
    const namespaced =
      listsAll || everywhere ? fleet.blueprints.values() : blueprintsAbove(fleet, (places ??= placesOf()));
    return [...fleet.clusterBlueprints.values(), ...namespaced];
  }

  const candidates = candidatesOf().sort(
    ({ metadata: a }, { metadata: b }) =>
      compareText(a.namespace ?? '', b.namespace ?? '') || compareText(a.name, b.name),
  );
  const entries = await mapAtOnce(REVIEWS_AT_ONCE, candidates, async (blueprint) => {
    const readable = await isReadable(blueprint.metadata);
    const isOffered = (): boolean =>
      (places ??= placesOf()).some(
        (place) => place.name !== blueprint.metadata.namespace && isOpenTo(blueprint, place),
      );
    return readable || isOffered() ? [{ blueprint, readable }] : [];
  });
  return {
    fleet,
    visibility,
    entries: entries.flat(),
    tenant: namespace && hasFooting(namespace) ? namespace : undefined,
  };
}

/** Classes are the platform's offer to its tenants, whose RoleBindings cannot grant a cluster-scoped kind. */
export async function visibleClasses({ actor, fleet, visibility }: ReadContext): Promise<ControlPlaneClass[]> {
  const allowed =
    !isEmpty(visibility) ||
    !isEmpty(await actor.visibility('create')) ||
    (await actor.can(permission('list', CLASSES)));
  return allowed ? [...fleet.classes.values()].sort((a, b) => compareText(a.metadata.name, b.metadata.name)) : [];
}
