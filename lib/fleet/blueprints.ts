import { matchesLabels, requirementsOf, type Labels } from '../kube/labels';
import { isSameRef, type Ref } from '../kube/object';
import type { AnyBlueprint, BlueprintChoice } from '../schemas/blueprint';
import { recordOf } from '../schemas/blueprint-record';
import type { ControlPlane } from '../schemas/kplane';
import type { Fleet } from './fleet';
import type { FleetView } from './view';
import type { Visibility } from './query';
import { controlPlanesOf, visibleAmong } from './usage';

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

export function placeOf(fleet: FleetView, name: string): Place {
  const metadata = fleet.namespaces.get({ name })?.metadata;
  return { name, labels: metadata && { ...metadata.labels }, ancestors: fleet.ancestorsOf(name) };
}

export function blueprintAt(fleet: FleetView, { namespace, name }: Ref): AnyBlueprint | undefined {
  return (namespace ? fleet.blueprints : fleet.clusterBlueprints).get({ namespace, name });
}

/** The Blueprints in these namespaces and in their ancestors. No other can be open to them. */
export function blueprintsAbove(fleet: FleetView, places: Place[]): AnyBlueprint[] {
  const homes = new Set(places.flatMap(({ name, ancestors }) => [name, ...ancestors]));
  return [...homes].flatMap((home) => fleet.blueprints.inNamespace(home));
}

export function openTo(fleet: FleetView, place: Place): AnyBlueprint[] {
  return [...fleet.clusterBlueprints.values(), ...blueprintsAbove(fleet, [place])].filter((each) =>
    isOpenTo(each, place),
  );
}

/** The blueprint that a request means, if it is open to the place. Without a namespace, the nearest of that name. */
export function findOffered(
  fleet: FleetView,
  { kind, namespace, name }: BlueprintChoice,
  place: Place,
): AnyBlueprint | undefined {
  const homes = kind === 'ClusterBlueprint' ? [undefined] : namespace ? [namespace] : [place.name, ...place.ancestors];
  return homes
    .map((home) => blueprintAt(fleet, { namespace: home, name }))
    .find((blueprint) => blueprint && isOpenTo(blueprint, place));
}

/** A record counts only in a Blueprint's own tree, so that another tenant cannot pin it by writing one. */
export function usesBlueprint(controlPlane: ControlPlane, blueprint: Ref, fleet: Fleet): boolean {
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
  return candidates.filter((candidate) => usesBlueprint(candidate, blueprint, fleet));
}
