import { z } from 'zod';
import { HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '../gateway/kinds';
import type { CustomResourceDefinition } from '../kube/core';
import { manifestYaml } from '../kube/manifest';
import { keyOf, type KubeObject, type OwnerReference, type Ref } from '../kube/object';
import { NAMESPACES, typeMeta, type Resource } from '../kube/resources';
import { pathOf } from '../schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS, KPLANE_GROUP, REGISTRATIONS } from '../schemas/kinds';
import type { ControlPlane, Endpoint, Registration } from '../schemas/kplane';

export type TenantObject = ControlPlane | Endpoint | Registration;

/** The kinds whose scope changed, each after those that it refers to. */
export const TENANT_RESOURCES: Resource<TenantObject>[] = [ENDPOINTS, CONTROL_PLANES, REGISTRATIONS];

const ref = z.object({ namespace: z.string().optional(), name: z.string() });
const kubeObject = z.object({ metadata: ref });
/** An object's own fields are the API server's to judge, as its CRD may be newer than this release. */
export const objectList = <T extends KubeObject>(): z.ZodType<T[]> =>
  z.array(z.custom<T>((object) => kubeObject.safeParse(object).success));

/** An ownerReference that names its owner by place, since the UID changes when the owner is made again. */
const ownershipSchema = z.object({
  resource: z.object({ group: z.string(), version: z.string(), kind: z.string(), plural: z.string() }),
  dependent: ref,
  owner: ref.extend({ apiVersion: z.string(), kind: z.string() }),
});
export type Ownership = z.infer<typeof ownershipSchema>;

/**
 * How things stand on one side of a migration. The steps only ever turn one layout into another, so a rollback is
 * the same work with the two exchanged. Objects are in their `portable` form.
 */
export const layoutSchema = z.object({
  crds: objectList<CustomResourceDefinition>(),
  objects: objectList<TenantObject>(),
  ownerships: z.array(ownershipSchema),
  routes: objectList<HttpRoute>(),
  claims: z.array(z.object({ path: z.string(), holder: ref.required() })),
  /** Planedeck's own grants, as far as these routes need them. */
  grants: objectList<ReferenceGrant>(),
  /** Only those that the migration has to create. */
  namespaces: z.array(z.string()),
});
export type Layout = z.infer<typeof layoutSchema>;

export type Transition = Record<'from' | 'to', Layout>;

export const isControlPlane = (object: KubeObject): object is ControlPlane => object.kind === CONTROL_PLANES.kind;
export const isEndpoint = (object: KubeObject): object is Endpoint => object.kind === ENDPOINTS.kind;
export const isRegistration = (object: KubeObject): object is Registration => object.kind === REGISTRATIONS.kind;
export const isRoute = (object: KubeObject): object is HttpRoute => object.kind === HTTP_ROUTES.kind;

export function resourceOf({ kind }: KubeObject): Resource<TenantObject> {
  const resource = TENANT_RESOURCES.find((candidate) => candidate.kind === kind);
  if (!resource) throw new TypeError(`${kind} is not a kind that migrates.`);
  return resource;
}

/** Unique among kinds, and fit to show: `ControlPlane team-a/dev`. */
export function idOf({ kind, metadata }: KubeObject): string {
  return `${kind} ${keyOf(metadata)}`;
}

export function byId<T extends KubeObject>(objects: T[]): Map<string, T> {
  return new Map(objects.map((object) => [idOf(object), object]));
}

/** Those of `objects` whose place is not among `others`. */
export function without<T extends KubeObject>(objects: T[], others: KubeObject[]): T[] {
  const taken = byId(others);
  return objects.filter((object) => !taken.has(idOf(object)));
}

export function layoutOf(objects: TenantObject[]): Layout {
  const claims = objects.filter(isControlPlane).map((controlPlane) => {
    const { namespace = '', name } = controlPlane.metadata;
    return { path: pathOf(controlPlane), holder: { namespace, name } };
  });
  return { crds: [], objects, ownerships: [], routes: [], claims, grants: [], namespaces: [] };
}

/** Who holds each cluster path on this side. */
export function holdersOf({ claims }: Layout): Map<string, Required<Ref>> {
  return new Map(claims.map(({ path, holder }) => [path, holder]));
}

/** Every namespace in which a transition has something, on either side. */
export function namespacesOf({ from, to }: Transition): string[] {
  const places = [from, to].flatMap(({ objects, routes, claims, ownerships }): Ref[] => [
    ...[...objects, ...routes].map(({ metadata }) => metadata),
    ...claims.map(({ holder }) => holder),
    ...ownerships.map(({ dependent }) => dependent),
  ]);
  return [...new Set(places.flatMap(({ namespace }) => namespace || []))];
}

/** The same migration, going the other way. */
export function turned<T extends Transition>(transition: T): T {
  return { ...transition, from: transition.to, to: transition.from };
}

export function isTenantOwner({ apiVersion, kind }: OwnerReference): boolean {
  return apiVersion.startsWith(`${KPLANE_GROUP}/`) && TENANT_RESOURCES.some((resource) => resource.kind === kind);
}

/** An object as it can be created again: without what the API server assigns, and without owners that migrate. */
export function portable<T extends KubeObject>(object: T, namespace = object.metadata.namespace): T {
  const { name, labels, annotations, finalizers, ownerReferences = [] } = object.metadata;
  const owners = ownerReferences.filter((owner) => !isTenantOwner(owner));
  const metadata = { name, namespace, labels, annotations, finalizers };
  return { ...object, metadata: { ...metadata, ownerReferences: owners.length > 0 ? owners : undefined } };
}

/** A layout as one YAML stream for a GitOps repository. */
export function manifestsOf({ namespaces, objects, grants, routes }: Layout): string {
  const created = namespaces.map((name) => ({ ...typeMeta(NAMESPACES), metadata: { name } }));
  return [...created, ...objects, ...grants, ...routes].map(manifestYaml).join('---\n');
}
