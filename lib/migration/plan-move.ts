import { pathsNamedBy, URL_KINDS, writtenUrl } from '../endpoints/urls';
import type { HttpRoute } from '../gateway/kinds';
import { groupBy } from '../group-by';
import { keyOf, nameOf, type KubeObject } from '../kube/object';
import { endpointKeyOf, pathOf, targetOf } from '../schemas/control-plane';
import { clusterScoped } from '../schemas/crd';
import type { Endpoint } from '../schemas/kplane';
import type { Issue } from './api';
import { classChecks } from './checks/classes';
import { gitOpsChecks } from './checks/objects';
import { isSameData } from './compare';
import { issue } from './issue';
import { byId, idOf, isControlPlane, isEndpoint, isRegistration, portable, type TenantObject } from './layout';
import { conclude, type Plan } from './plan';
import { ownedRoutes, relocate, type Placement } from './relocate';
import type { MoveBody } from './requests';
import type { Survey } from './survey';

export interface Move {
  placements: Placement[];
  routes: Placement<HttpRoute>[];
  issues: Issue[];
}

/** The plan for moving namespaced control planes, with all that serves them, into one namespace. */
export function planMove(survey: Survey, request: MoveBody): Plan {
  const { namespace } = request;
  const existing = new Set(survey.objects.filter(isControlPlane).map(({ metadata }) => keyOf(metadata)));
  const found = request.controlPlanes.filter((ref) => existing.has(keyOf(ref)));
  const leaving = found.filter((ref) => ref.namespace !== namespace);
  const { placements, routes, issues } = placeMove(survey, new Map(leaving.map((ref) => [keyOf(ref), namespace])));

  return conclude(survey, placements, relocate(survey, placements, routes), request.acknowledge, [
    ...issue('MigrationRequired', clusterScoped(survey.crds).map(nameOf)),
    ...issue(
      'NotFound',
      request.controlPlanes.map(keyOf).filter((key) => !existing.has(key)),
    ),
    ...issue('AlreadyExists', found.filter((ref) => ref.namespace === namespace).map(keyOf), {
      message: `The control plane is already in ${namespace}, so there is nothing to move.`,
      remedy: 'Choose another tenant, or leave this control plane out of the move.',
    }),
    ...issues,
  ]);
}

/**
 * What goes along when each control plane of `homes` moves to the namespace that it has there. The Endpoints whose ids
 * are in `settled` stay where they are, and an arriving one of their name gives way to them.
 */
export function placeMove(survey: Survey, homes: Map<string, string>, settled = new Set<string>()): Move {
  const movers = survey.objects.flatMap((object): Placement[] => {
    const home = !isEndpoint(object) && homes.get(keyOf(isRegistration(object) ? targetOf(object) : object.metadata));
    return home ? [{ object, namespaces: [home] }] : [];
  });
  const homeByPath = new Map(
    movers.flatMap(({ object, namespaces }) =>
      isControlPlane(object) ? [[keyOf({ ...object.metadata, name: pathOf(object) }), namespaces] as const] : [],
    ),
  );
  const homesNamedBy = ({ metadata }: KubeObject, urls: string[]): string[] =>
    urls.flatMap(pathsNamedBy).flatMap((name) => homeByPath.get(keyOf({ ...metadata, name })) ?? []);

  const moving = new Set(movers.map(({ object }) => object));
  const users = groupBy(movers, ({ object }) => endpointUsedBy(object));
  const stillNeeded = new Set(survey.objects.filter((object) => !moving.has(object)).map(endpointUsedBy));
  const leftBehind: string[] = [];
  const endpoints = survey.objects.filter(isEndpoint).flatMap((object): Placement[] => {
    const { metadata } = object;
    const named = homesNamedBy(object, urlsOf(object));
    const wanted = new Set([...(users.get(keyOf(metadata)) ?? []).flatMap(({ namespaces }) => namespaces), ...named]);
    const stays = stillNeeded.has(keyOf(metadata)) || (settled.has(idOf(object)) && named.length === 0);
    if (stays && named.length > 0) leftBehind.push(idOf(object));
    return wanted.size > 0 ? [{ object, namespaces: [...(stays ? [metadata.namespace ?? ''] : []), ...wanted] }] : [];
  });

  const outgoing = [...endpoints, ...movers];
  const { reused, clashes } = landings(survey, outgoing, settled);
  const placements = [
    ...outgoing,
    ...reused.map((object) => ({ object, namespaces: [object.metadata.namespace ?? ''] })),
  ];
  const owned = new Map(ownedRoutes(survey, placements).map(({ object, namespaces }) => [object, namespaces]));
  const routes = survey.routes.flatMap((object) => {
    const [home] = owned.get(object) ?? homesNamedBy(object, rewritesOf(object));
    return home ? [{ object, namespaces: [home] }] : [];
  });
  const issues = [
    ...issue('AlreadyExists', clashes),
    ...issue('EndpointLeftBehind', leftBehind),
    ...classChecks(survey, movers),
    ...issue('CredentialsKeepWorking', [...homes.keys()]),
    ...gitOpsChecks(outgoing.map(({ object }) => object)),
  ];
  return { placements, routes, issues };
}

/** What is already at each object's new place. An Endpoint that says the same and has no owner can be shared. */
function landings(
  survey: Survey,
  outgoing: Placement[],
  settled: Set<string>,
): { reused: TenantObject[]; clashes: string[] } {
  const occupants = byId(survey.objects);
  const reused = new Set<TenantObject>();
  const clashes: string[] = [];
  for (const { object, namespaces } of outgoing) {
    for (const namespace of namespaces.filter((home) => home !== object.metadata.namespace)) {
      const id = idOf(portable(object, namespace));
      const occupant = occupants.get(id);
      if (!occupant) occupants.set(id, object);
      else if (!isEndpoint(occupant) || !(settled.has(id) || isSameEndpoint(occupant, object as Endpoint)))
        clashes.push(id);
      else if (occupant.metadata.namespace === namespace) reused.add(occupant);
    }
  }
  return { reused: [...reused], clashes };
}

function isSameEndpoint(a: Endpoint, b: Endpoint): boolean {
  return !a.metadata.ownerReferences?.length && isSameData(a.spec, b.spec) && isSameData(urlsOf(a), urlsOf(b));
}

function endpointUsedBy(object: TenantObject): string | undefined {
  return isEndpoint(object) ? undefined : endpointKeyOf(object);
}

function urlsOf(endpoint: Endpoint): string[] {
  return URL_KINDS.flatMap((kind) => writtenUrl(endpoint, kind)?.written ?? []);
}

function rewritesOf({ spec }: HttpRoute): string[] {
  const filters = (spec.rules ?? []).flatMap((rule) => rule.filters ?? []);
  return filters.flatMap(({ urlRewrite }) => urlRewrite?.path?.replacePrefixMatch ?? []);
}
