import { freeEndpointName } from '../control-planes/draft';
import { pathsNamedBy, URL_KINDS, writtenUrl } from '../endpoints/urls';
import { choosePath } from '../fleet/choose-path';
import { classChoiceIn, withDefaultClass } from '../fleet/class-choice';
import type { Fleet } from '../fleet/fleet';
import { gitOpsToolOf } from '../kube/gitops';
import { mergePatched } from '../kube/merge-patch';
import { ENDPOINT_ANNOTATION, policyOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane, Endpoint } from '../schemas/kplane';
import { LIFETIME_ANNOTATIONS, withClassLifetime } from '../schemas/lifetime';
import type { PatchOperation } from './review';

/** A new control plane as Planedeck would have written it. `endpoint` is the one that it refers to, if that exists. */
export function completeNew(object: ControlPlane, endpoint: Endpoint | undefined, fleet: Fleet): ControlPlane {
  const { metadata, spec } = object;
  // The kplane CLI writes the path into its Endpoint, and then counts on it.
  const named = endpoint && !wantsManagedEndpoint(object) ? pathNamedBy(endpoint) : undefined;
  const clusterPath = spec.virtual?.clusterPath || named || choosePath(metadata, fleet).value;
  const classed = withDefaultClass(object, fleet);
  const pinned = withClassLifetime(withPath(classed, clusterPath), fleet.classOf(classed));
  return spec.endpointRef?.name ? pinned : withManagedEndpoint(pinned, freeEndpointName(metadata, clusterPath, fleet));
}

/** `kubectl replace` sends the manifest as it was written, without what was filled in. That is no wish to change it. */
export function keepFilled(object: ControlPlane, previous: ControlPlane): ControlPlane {
  const path = object.spec.virtual?.clusterPath || previous.spec.virtual?.clusterPath;
  const isReplaced = path && !object.spec.virtual?.clusterPath;
  const pinned = isReplaced ? withLifetimeOf(previous, withPath(object, path)) : object;
  const dropped = !object.spec.endpointRef?.name && wantsManagedEndpoint(previous) && previous.spec.endpointRef;
  return dropped ? withManagedEndpoint(pinned, dropped.name) : pinned;
}

/**
 * An edit that names no class keeps the one that it has, if that is the default or if the manifest never had what was
 * filled in. It is never moved to another class unasked, which could change what its deletion erases.
 */
export function keepClass(object: ControlPlane, previous: ControlPlane, fleet: Fleet): ControlPlane {
  const { classRef, virtual } = previous.spec;
  if (object.spec.classRef?.name || !classRef?.name) return object;
  const { defaultClass, requiredBy } = classChoiceIn(object.metadata.namespace, fleet);
  const isReplaced = virtual?.clusterPath && !object.spec.virtual?.clusterPath;
  const keeps = classRef.name === defaultClass || (isReplaced && requiredBy);
  return keeps ? { ...object, spec: { ...object.spec, classRef } } : object;
}

/**
 * A manifest in Git that names no class and no policy does not ask for Destroy, and renaming it is enough to have it
 * pruned. So it does not get Destroy from the class that `filled` was given.
 */
export function retainUnlessAsked(filled: ControlPlane, given: ControlPlane, fleet: Fleet): ControlPlane {
  const isAsked = given.spec.classRef?.name || given.spec.deletionPolicy;
  if (isAsked || !gitOpsToolOf(given) || policyOf(filled, fleet) !== 'Destroy') return filled;
  return { ...filled, spec: { ...filled.spec, deletionPolicy: 'Retain' } };
}

export function patchBetween(given: ControlPlane, wanted: ControlPlane): PatchOperation[] {
  const parts = ({ metadata, spec }: ControlPlane): Record<string, unknown> => ({
    '/metadata/name': metadata.name,
    '/metadata/annotations': metadata.annotations,
    '/spec': spec,
  });
  const before = parts(given);
  return Object.entries(parts(wanted))
    .filter(([path, value]) => JSON.stringify(value) !== JSON.stringify(before[path]))
    .map(([path, value]) => ({ op: 'add', path, value }));
}

function pathNamedBy(endpoint: Endpoint): string | undefined {
  return URL_KINDS.flatMap((kind) => pathsNamedBy(writtenUrl(endpoint, kind)?.written ?? ''))[0];
}

function withLifetimeOf({ metadata }: ControlPlane, object: ControlPlane): ControlPlane {
  const dropped = LIFETIME_ANNOTATIONS.filter(
    (key) => metadata.annotations?.[key] && !object.metadata.annotations?.[key],
  ).map((key) => [key, metadata.annotations?.[key]]);
  return mergePatched(object, { metadata: { annotations: Object.fromEntries(dropped) as object } });
}

function withPath(object: ControlPlane, clusterPath: string): ControlPlane {
  return { ...object, spec: { ...object.spec, virtual: { ...object.spec.virtual, clusterPath } } };
}

function withManagedEndpoint({ metadata, spec, ...rest }: ControlPlane, name: string): ControlPlane {
  return {
    ...rest,
    metadata: { ...metadata, annotations: { ...metadata.annotations, [ENDPOINT_ANNOTATION]: 'managed' } },
    spec: { ...spec, endpointRef: { name } },
  };
}
