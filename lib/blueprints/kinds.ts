import type { Ref } from '../kube/object';
import type { Resource } from '../kube/resources';
import { NO_NAMESPACE } from '../paths';
import type { AnyBlueprint } from '../schemas/blueprint';
import type { Scope } from '../schemas/scope';
import { BLUEPRINTS, CLUSTER_BLUEPRINTS } from '../schemas/kinds';

/* A reference to a blueprint needs no kind: a ClusterBlueprint is the one without a namespace. */

type At = Pick<Ref, 'namespace'>;

export const BLUEPRINT_KINDS = ['Blueprint', 'ClusterBlueprint'] as const;
export type BlueprintKind = (typeof BLUEPRINT_KINDS)[number];

export const scopeOfBlueprint = ({ namespace }: At): Scope => (namespace ? 'Namespaced' : 'Cluster');
export const kindOfBlueprint = ({ namespace }: At): BlueprintKind => (namespace ? 'Blueprint' : 'ClusterBlueprint');
export const resourceOfBlueprint = ({ namespace }: At): Resource<AnyBlueprint> =>
  namespace ? BLUEPRINTS : CLUSTER_BLUEPRINTS;

export function blueprintPage({ namespace, name }: Ref): string {
  return `/blueprints/${encodeURIComponent(namespace || NO_NAMESPACE)}/${encodeURIComponent(name)}`;
}
