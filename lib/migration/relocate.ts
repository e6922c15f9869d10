import { grantsFor } from '../endpoints/managed';
import { dropImpersonation } from '../gateway/impersonation';
import { HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '../gateway/kinds';
import { allowLongRequests, type GatewayInstallation, type Lookup } from '../gateway/timeouts';
import { isSameRef, keyOf, nameOf, type KubeObject } from '../kube/object';
import { pathOf } from '../schemas/control-plane';
import {
  byId,
  idOf,
  isControlPlane,
  layoutOf,
  portable,
  type Ownership,
  type TenantObject,
  type Transition,
} from './layout';
import type { Survey } from './survey';

/** Where one object goes. An Endpoint may go to several namespaces, and may stay as well. Cluster scope is `''`. */
export interface Placement<T extends KubeObject = TenantObject> {
  object: T;
  namespaces: string[];
}

export interface Relocation extends Transition {
  /** Dependents that lose an owner, because the reference would cross namespaces. */
  disowned: Ownership[];
}

/** The layouts before and after objects and routes go where they are placed. CRDs are left to the caller. */
export function relocate(survey: Survey, placements: Placement[], routes: Placement<HttpRoute>[]): Relocation {
  const before = placements.map(({ object }) => portable(object));
  const copies = placements.flatMap(({ object, namespaces }) => namespaces.map((home) => rehome(object, home)));
  // What is already there wins over a copy that would land on it.
  const existing = byId(before);
  const after = [...byId(copies)].map(([id, copy]) => existing.get(id) ?? copy);

  const installation = installationIn(survey);
  const newRoutes = routes.flatMap(({ object, namespaces }) =>
    namespaces.map((home) => rehomeRoute(object, home, installation)),
  );
  const oldRoutes = routes.map(({ object }) => portableRoute(object));
  const granted = byId(survey.grants);
  const oldGrants = grantsOf(oldRoutes).filter((grant) => granted.has(idOf(grant)));
  const known = new Set(survey.namespaces.map(nameOf));
  const homes = new Set(after.flatMap(({ metadata }) => metadata.namespace ?? []));
  const { ownerships, kept, disowned } = repoint(survey, placements, routes);

  return {
    from: { ...layoutOf(before), ownerships, routes: oldRoutes, grants: oldGrants },
    to: {
      ...layoutOf(after),
      ownerships: kept,
      routes: newRoutes,
      grants: grantsOf(newRoutes),
      namespaces: [...homes].filter((name) => !known.has(name)).sort(),
    },
    disowned,
  };
}

function installationIn({ gateways, gatewayClasses, routeCrds }: Survey): GatewayInstallation {
  const lookup = <T extends KubeObject>(objects: T[]): Lookup<T> => ({
    get: (ref) => objects.find(({ metadata }) => isSameRef(metadata, ref)),
  });
  return { gateways: lookup(gateways), gatewayClasses: lookup(gatewayClasses), routeCrds: lookup(routeCrds) };
}

export function grantsOf(routes: HttpRoute[]): ReferenceGrant[] {
  return [...byId(routes.flatMap(grantsFor)).values()];
}

function rehome(object: TenantObject, namespace: string): TenantObject {
  const copy = portable(object);
  copy.metadata.namespace = namespace || undefined;
  // The garbage collector would look for a namespaced owner beside the copy, find none, and delete the copy.
  if ((object.metadata.namespace ?? namespace) !== namespace) copy.metadata.ownerReferences = undefined;
  if (copy.status) copy.status = unobserved(copy.status);
  if (!isControlPlane(copy)) return copy;
  // Left to a default, the path could one day be worked out differently, and lead to empty data.
  return { ...copy, spec: { ...copy.spec, virtual: { ...copy.spec.virtual, clusterPath: pathOf(copy) } } };
}

/** A status with no `observedGeneration` at any depth, so that it cannot pass for the new operator's word. */
export function unobserved<Status>(status: Status): Status {
  return JSON.parse(
    JSON.stringify(status, (field, value: unknown) => (field === 'observedGeneration' ? undefined : value)),
  ) as Status;
}

function portableRoute(route: HttpRoute, namespace?: string): HttpRoute {
  const { apiVersion, kind, metadata, spec } = portable(route, namespace);
  return { apiVersion, kind, metadata, spec };
}

/** A reference without a namespace means the route's own, so it has to be spelled out before the route leaves. */
export function withNamespacesSpelledOut(route: HttpRoute): HttpRoute {
  const { namespace } = route.metadata;
  const { parentRefs, rules } = route.spec;
  const spec = {
    ...route.spec,
    parentRefs: parentRefs?.map((parent) => ({ namespace, ...parent })),
    rules: rules?.map((rule) => ({ ...rule, backendRefs: rule.backendRefs?.map((ref) => ({ namespace, ...ref })) })),
  };
  return { ...route, spec };
}

function rehomeRoute(route: HttpRoute, home: string, installation: GatewayInstallation): HttpRoute {
  if (home === route.metadata.namespace) return portableRoute(route);
  const copy = dropImpersonation(allowLongRequests(portableRoute(withNamespacesSpelledOut(route), home), installation));
  return { ...copy, metadata: { ...copy.metadata, ownerReferences: undefined } };
}

function repoint(
  survey: Survey,
  placements: Placement[],
  routes: Placement<HttpRoute>[],
): Record<'ownerships' | 'kept' | 'disowned', Ownership[]> {
  const byUid = new Map([...placements, ...routes].map((placement) => [placement.object.metadata.uid, placement]));
  const result: ReturnType<typeof repoint> = { ownerships: [], kept: [], disowned: [] };

  for (const { resource, metadata } of survey.dependents) {
    const { name, namespace } = metadata;
    const placed = byUid.get(metadata.uid);
    for (const { uid, ...reference } of metadata.ownerReferences ?? []) {
      const owner = byUid.get(uid);
      if (!owner || owner.object.kind === HTTP_ROUTES.kind) continue;
      const ownership = {
        resource,
        dependent: { namespace, name },
        owner: { ...reference, namespace: owner.object.metadata.namespace },
      };
      const shared = (placed?.namespaces ?? [namespace]).filter(
        (home) => owner.namespaces.includes('') || (home && owner.namespaces.includes(home)),
      );
      result.ownerships.push(ownership);
      if (shared.length === 0) result.disowned.push(ownership);
      for (const home of shared) {
        const itsOwner = { ...reference, namespace: owner.namespaces.includes('') ? undefined : home };
        result.kept.push({ resource, dependent: { namespace: home || undefined, name }, owner: itsOwner });
      }
    }
  }
  return result;
}

/** The routes that placed control planes own, each going where its owner goes. */
export function ownedRoutes(survey: Survey, placements: Placement[]): Placement<HttpRoute>[] {
  const owners = new Map(
    placements.filter(({ object }) => isControlPlane(object)).map((placed) => [placed.object.metadata.uid, placed]),
  );
  return survey.routes.flatMap((object) => {
    const owner = object.metadata.ownerReferences?.map(({ uid }) => owners.get(uid)).find(Boolean);
    return owner ? [{ object, namespaces: owner.namespaces }] : [];
  });
}

export function dependentId({ resource, dependent }: Ownership): string {
  return `${resource.kind} ${keyOf(dependent)}`;
}

export function ownerId({ owner }: Ownership): string {
  return idOf({ kind: owner.kind, metadata: owner });
}
