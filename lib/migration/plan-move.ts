import { pathsNamedBy, URL_KINDS, writtenUrl } from '../endpoints/urls';
import type { HttpRoute } from '../gateway/kinds';
import { keyOf, type KubeObject, type Ref } from '../kube/object';
import { pathOf, targetOf } from '../schemas/control-plane';
import type { Endpoint } from '../schemas/kplane';
import { gitOpsChecks } from './checks/gitops';
import { isSameData } from './compare';
import { issue } from './issue';
import { byId, idOf, isControlPlane, isEndpoint, isRegistration, portable, type TenantObject } from './layout';
import { conclude, type Plan } from './plan';
import { ownedRoutes, relocate, type Placement } from './relocate';
import type { Survey } from './survey';

export interface MoveRequest {
  controlPlanes: Required<Ref>[];
  namespace: string;
  acknowledge?: string[];
}

/** The plan for moving namespaced control planes, with all that serves them, into one namespace. */
export function planMove(survey: Survey, request: MoveRequest): Plan {
  const { namespace } = request;
  const wanted = new Set(request.controlPlanes.map(keyOf));
  const found = survey.objects.filter(isControlPlane).filter(({ metadata }) => wanted.has(keyOf(metadata)));
  const foundKeys = new Set(found.map(({ metadata }) => keyOf(metadata)));
  const registrations = survey.objects
    .filter(isRegistration)
    .filter((registration) => foundKeys.has(keyOf(targetOf(registration))));
  const movers = new Set<TenantObject>([...found, ...registrations]);

  const paths = new Set(found.map((object) => keyOf({ ...object.metadata, name: pathOf(object) })));
  const namesAPath = ({ metadata }: KubeObject, urls: string[]): boolean =>
    urls.flatMap(pathsNamedBy).some((name) => paths.has(keyOf({ ...metadata, name })));

  const needed = endpointsUsedBy([...movers]);
  const stillNeeded = endpointsUsedBy(survey.objects.filter((object) => !movers.has(object)));
  const endpoints = survey.objects
    .filter(isEndpoint)
    .filter((endpoint) => needed.has(keyOf(endpoint.metadata)) || namesAPath(endpoint, urlsOf(endpoint)));
  const staying = endpoints.filter(({ metadata }) => stillNeeded.has(keyOf(metadata)));

  const outgoing: Placement[] = [
    ...endpoints.map((object) => ({
      object,
      namespaces: staying.includes(object) ? [object.metadata.namespace ?? '', namespace] : [namespace],
    })),
    ...[...movers].map((object) => ({ object, namespaces: [namespace] })),
  ];
  const { reused, clashes } = landings(survey, outgoing, namespace);
  const placements = [...outgoing, ...reused.map((object) => ({ object, namespaces: [namespace] }))];
  const owned = new Set(ownedRoutes(survey, placements).map(({ object }) => object));
  const routes = survey.routes
    .filter((route) => owned.has(route) || namesAPath(route, rewritesOf(route)))
    .map((object) => ({ object, namespaces: [namespace] }));

  return conclude(survey, placements, relocate(survey, placements, routes), request.acknowledge, [
    ...issue(
      'MigrationRequired',
      survey.crds.filter(({ spec }) => spec.scope === 'Cluster').map(({ metadata }) => metadata.name),
    ),
    ...issue(
      'NotFound',
      [...wanted].filter((key) => !foundKeys.has(key)),
    ),
    ...issue('AlreadyExists', clashes, { message: `The name is already taken in ${namespace}.` }),
    ...issue('EndpointLeftBehind', staying.filter((endpoint) => namesAPath(endpoint, urlsOf(endpoint))).map(idOf)),
    ...issue('CredentialsKeepWorking', [...foundKeys]),
    ...gitOpsChecks(outgoing.map(({ object }) => object)),
  ]);
}

/** What is already at each object's new place. An Endpoint that says the same and has no owner can be shared. */
function landings(
  survey: Survey,
  outgoing: Placement[],
  namespace: string,
): { reused: TenantObject[]; clashes: string[] } {
  const occupants = byId(survey.objects);
  const reused = new Set<TenantObject>();
  const clashes: string[] = [];
  for (const { object } of outgoing) {
    const id = idOf(portable(object, namespace));
    const occupant = occupants.get(id);
    if (!occupant) occupants.set(id, object);
    else if (!isEndpoint(occupant) || !isSameEndpoint(occupant, object as Endpoint)) clashes.push(id);
    else if (occupant.metadata.namespace === namespace) reused.add(occupant);
  }
  return { reused: [...reused], clashes };
}

function isSameEndpoint(a: Endpoint, b: Endpoint): boolean {
  return !a.metadata.ownerReferences?.length && isSameData(a.spec, b.spec) && isSameData(urlsOf(a), urlsOf(b));
}

function endpointsUsedBy(objects: TenantObject[]): Set<string> {
  return new Set(
    objects.flatMap(({ metadata, spec }) =>
      'endpointRef' in spec && spec.endpointRef ? keyOf({ ...metadata, name: spec.endpointRef.name }) : [],
    ),
  );
}

function urlsOf(endpoint: Endpoint): string[] {
  return URL_KINDS.flatMap((kind) => writtenUrl(endpoint, kind)?.written ?? []);
}

function rewritesOf({ spec }: HttpRoute): string[] {
  const filters = (spec.rules ?? []).flatMap((rule) => rule.filters ?? []);
  return filters.flatMap(({ urlRewrite }) => urlRewrite?.path?.replacePrefixMatch ?? []);
}
