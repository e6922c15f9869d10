import { choosePath } from '../fleet/choose-path';
import { pathOf } from '../schemas/control-plane';
import { backendOf, endpointName } from '../endpoints/managed';
import { parseHttpUrl, pathsNamedBy, servedPath, serviceNamedBy } from '../endpoints/urls';
import { isAllowedOrigin } from '../endpoints/origins';
import type { Endpoint } from '../schemas/kplane';
import { problem, type Problem, type World } from './problem';
import { urlProblems } from './references';

/** What Planedeck's configuration vouches for. */
export interface KnownUrls {
  /** The shared API server's base URLs. */
  shared: string[];
  origins: string[];
}

const URL_FIELDS = ['endpoint', 'externalEndpoint', 'joinEndpoint'] as const;

/** Why an Endpoint may not hold these URLs. `limits` apply to a tenant, and not to a platform admin. */
export function writtenEndpointProblems(endpoint: Endpoint, world: World, limits: KnownUrls | undefined): Problem[] {
  // Its status still shows what was there before.
  const written = { metadata: endpoint.metadata, spec: endpoint.spec };
  const ofUsers = world.fleet.usersOfEndpoint(endpoint.metadata).flatMap((user) => urlProblems(written, pathOf(user)));
  const ofFields = URL_FIELDS.flatMap((field) => {
    const url = endpoint.spec[field];
    return limits && url ? tenantUrlProblems(endpoint, field, url, world, limits) : [];
  });
  return [...ofUsers, ...ofFields];
}

function tenantUrlProblems(
  endpoint: Endpoint,
  field: (typeof URL_FIELDS)[number],
  text: string,
  world: World,
  known: KnownUrls,
): Problem[] {
  const refuse = (code: Problem['code'], reason: string): Problem[] => [
    problem(code, `spec.${field}`, `spec.${field}, ${JSON.stringify(text)}, ${reason}.`),
  ];
  const [path] = pathsNamedBy(text);
  if (path !== undefined && !isOwnPath(path, endpoint, world))
    return refuse('EndpointPathMismatch', 'names a cluster path that no control plane in this namespace holds');

  const suffix = path === undefined ? '' : servedPath(path);
  const trimmed = text.replace(/\/$/, '');
  const base = trimmed.endsWith(suffix) ? trimmed.slice(0, trimmed.length - suffix.length) : trimmed;
  if (known.shared.includes(base)) return [];
  // Only a bare origin is left, so no parser can read the host or the path in another way than this one does.
  const url = /^https?:\/\/[a-z0-9.:[\]-]+$/.test(base) ? parseHttpUrl(base) : undefined;
  if (!url) return refuse('InvalidEndpointUrl', 'must be an origin, with or without /clusters/<path>/control-plane');
  return isKnownHost(url, endpoint, field === 'endpoint', world, known)
    ? []
    : refuse('EndpointHostUnknown', "names a host that is not known to be the shared API server's");
}

/** An Endpoint may be applied ahead of its control plane, and then names the path that this is going to get. */
function isOwnPath(path: string, { metadata }: Endpoint, { claims, fleet }: World): boolean {
  const { namespace } = metadata;
  const holder = claims.of(path)?.holder;
  if (holder) return holder.namespaceUid === claims.holderFor(metadata).namespaceUid && holder.namespace === namespace;
  const name = metadata.name.replace(new RegExp(`${endpointName('')}$`), '');
  return choosePath({ namespace, name }, fleet, claims).value === path;
}

function isKnownHost(
  url: URL,
  { metadata }: Endpoint,
  isInternal: boolean,
  { fleet }: World,
  known: KnownUrls,
): boolean {
  const service = serviceNamedBy(url);
  const backends = [...fleet.classes.values()].flatMap(({ spec }) => (spec.gateway ? backendOf(spec.gateway) : []));
  if (backends.some(({ namespace, name }) => service?.namespace === namespace && service.name === name)) return true;

  // A control plane's hostname leads to its path whatever the URL says, and a wildcard origin covers them all.
  const owners = fleet.usersOfHostname(url.hostname.replace(/\.$/, ''));
  if (owners.length > 0) return !isInternal && owners.every((owner) => owner.metadata.namespace === metadata.namespace);
  const isRouted = fleet.routesFor(url.hostname).length > 0;
  const origins = [...known.shared, ...known.origins].filter(
    (origin) => !(origin.includes('*') && (isInternal || isRouted)),
  );
  return isAllowedOrigin(url, origins);
}
