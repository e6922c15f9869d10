import { groupVersionPath } from '../kube/resources';
import { apiVersionOf } from '../mapper/type';
import type { Api, ApiResource } from './apis';

/* The documents of Kubernetes' discovery, as an API server with just these APIs would write them. */

export interface DiscoveryDocument {
  kind: 'APIGroupList' | 'APIGroup' | 'APIResourceList' | 'APIGroupDiscoveryList';
  apiVersion: string;
  [field: string]: unknown;
}

/** The versions of each named group. The core group is under `/api`. Kubernetes prefers a CRD's version to its own. */
function groupsOf(apis: readonly Api[]): Map<string, Api[]> {
  const groups = new Map<string, Api[]>();
  for (const api of apis) if (api.group) groups.set(api.group, [...(groups.get(api.group) ?? []), api]);
  for (const versions of groups.values())
    versions.sort((a, b) => Number(b.source === 'crd') - Number(a.source === 'crd'));
  return groups;
}

function groupEntry([name, apis]: [string, Api[]]): object {
  const versions = apis.map((api) => ({ groupVersion: apiVersionOf(api), version: api.version }));
  return { name, versions, preferredVersion: versions[0] };
}

/** `/apis` in its older form. */
export function groupList(apis: readonly Api[]): DiscoveryDocument {
  return { kind: 'APIGroupList', apiVersion: 'v1', groups: [...groupsOf(apis)].map(groupEntry) };
}

/** `/apis/<group>`, if there is such a group. */
export function groupDocument(apis: readonly Api[], name: string): DiscoveryDocument | undefined {
  const versions = groupsOf(apis).get(name);
  return versions && { kind: 'APIGroup', apiVersion: 'v1', ...groupEntry([name, versions]) };
}

/** `/apis/<group>/<version>`. */
export function resourceList(api: Api): DiscoveryDocument {
  return { kind: 'APIResourceList', apiVersion: 'v1', groupVersion: apiVersionOf(api), resources: api.resources };
}

/** `/apis` in its aggregated form. A version that could not be read is Stale, which a client reports as a failure. */
export function aggregatedList(apis: readonly Api[], version: string): DiscoveryDocument {
  const items = [...groupsOf(apis)].map(([name, versions]) => ({
    metadata: { name },
    versions: versions.map((api) => ({
      version: api.version,
      resources: api.resources && nestedResources(api, api.resources),
      freshness: api.resources ? 'Current' : 'Stale',
    })),
  }));
  return { kind: 'APIGroupDiscoveryList', apiVersion: `apidiscovery.k8s.io/${version}`, metadata: {}, items };
}

function nestedResources(api: Api, resources: ApiResource[]): object[] {
  // Kubernetes names the group and version of a kind only for a CRD, or where they are not the API's own.
  const home = api.source === 'crd' ? api : { group: '', version: '' };
  const kindOf = ({ group = home.group, version = home.version, kind }: ApiResource): object => ({
    group,
    version,
    kind,
  });
  const nested = new Map<string, { subresources?: object[]; [field: string]: unknown }>();
  for (const each of resources) {
    const [resource = '', subresource] = each.name.split(/\/(.*)/);
    const { singularName, verbs, shortNames, categories } = each;
    // An API may have a subresource without its parent, and a client knows that by the empty kind.
    const entry = nested.get(resource) ?? {
      resource,
      responseKind: { group: '', version: '', kind: '' },
      scope: each.namespaced ? 'Namespaced' : 'Cluster',
      singularResource: '',
      verbs: [],
    };
    nested.set(resource, entry);
    const responseKind = kindOf(each);
    if (subresource) (entry.subresources ??= []).push({ subresource, responseKind, verbs });
    else Object.assign(entry, { responseKind, singularResource: singularName, verbs, shortNames, categories });
  }
  return [...nested.values()];
}

const OTHER_PATHS = [
  ...['/.well-known/openid-configuration', '/api', '/apis', '/healthz', '/livez', '/openapi/v2', '/openapi/v3'],
  ...['/openid/v1/jwks', '/readyz', '/version'],
];

/** `/`, which lists only what the proxy serves. */
export function rootPaths(apis: readonly Api[]): { paths: string[] } {
  const groups = [...groupsOf(apis).keys()].map((name) => `/apis/${name}`);
  return { paths: [...OTHER_PATHS, ...groups, ...apis.map(groupVersionPath)].sort() };
}
