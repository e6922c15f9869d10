import type { BlueprintChoice } from '../control-planes/requests';
import type { Fleet } from '../fleet/fleet';
import { matchesLabels, requirementsOf, type Labels } from '../kube/labels';
import type { Ref } from '../kube/object';
import type { AnyBlueprint } from '../schemas/blueprint';

/** A namespace, as far as blueprints care. */
export interface Place {
  name: string;
  /** Undefined if the namespace is not known to exist. */
  labels?: Labels;
  /** Nearest first. */
  ancestors: string[];
}

export function isOpenTo({ metadata: { namespace }, spec }: AnyBlueprint, place: Place): boolean {
  if (namespace)
    return namespace === place.name || (!!spec.shareWithDescendants && place.ancestors.includes(namespace));
  const requirements = requirementsOf(spec.namespaceSelector ?? {});
  // No labels at all would pass every "notin".
  return requirements.length === 0 || (place.labels !== undefined && matchesLabels(requirements, place.labels));
}

export function placeOf(fleet: Fleet, name: string): Place {
  const metadata = fleet.namespaces.get({ name })?.metadata;
  return { name, labels: metadata && { ...metadata.labels }, ancestors: fleet.ancestorsOf(name) };
}

export function blueprintAt(fleet: Fleet, { namespace, name }: Ref): AnyBlueprint | undefined {
  return (namespace ? fleet.blueprints : fleet.clusterBlueprints).get({ namespace, name });
}

/** The Blueprints in these namespaces and in their ancestors. No other can be open to them. */
export function blueprintsAbove(fleet: Fleet, places: Place[]): AnyBlueprint[] {
  const homes = new Set(places.flatMap(({ name, ancestors }) => [name, ...ancestors]));
  return [...homes].flatMap((home) => fleet.blueprints.inNamespace(home));
}

export function openTo(fleet: Fleet, place: Place): AnyBlueprint[] {
  return [...fleet.clusterBlueprints.values(), ...blueprintsAbove(fleet, [place])].filter((each) =>
    isOpenTo(each, place),
  );
}

/** The blueprint that a request means, if it is open to the place. Without a namespace, the nearest of that name. */
export function findOffered(
  fleet: Fleet,
  { kind, namespace, name }: BlueprintChoice,
  place: Place,
): AnyBlueprint | undefined {
  const homes = kind === 'ClusterBlueprint' ? [undefined] : namespace ? [namespace] : [place.name, ...place.ancestors];
  return homes
    .map((home) => blueprintAt(fleet, { namespace: home, name }))
    .find((blueprint) => blueprint && isOpenTo(blueprint, place));
}
