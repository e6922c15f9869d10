import { groupVersionPath } from '../kube/resources';
import { KUBERNETES_GROUPS } from '../mapper/tables';
import { apiVersionOf } from '../mapper/type';
import type { Api, Definition } from './apis';
import { customOpenApi, SHARED_SCHEMAS, type Schema } from './custom-openapi';

/*
 * A control plane's OpenAPI. The shared server's documents may hold any tenant's CRDs, even under a name that this
 * tenant uses too. So only Kubernetes' own types are taken from them, and the rest is written from the tenant's CRDs.
 */

type Named<T = object> = Record<string, T>;

export interface OpenApiV2 {
  paths?: Named;
  definitions?: Named<Schema>;
  parameters?: Named;
}

export interface OpenApiV3 {
  paths?: Named;
  components?: { schemas?: Named<Schema> };
}

/** No CRD in one of Kubernetes' groups gets such a name, since its name is its group backwards. */
const KUBERNETES_SCHEMA = /^io\.k8s\.(api|apimachinery|apiextensions-apiserver|kube-aggregator)\./;
const REFERENCE = /"\$ref":"#\/(definitions|components\/schemas|parameters)\/([^"]+)"/g;
const PATH = /^\/(?:api|apis\/([^/]+))\/([^/]+)\/(?:watch\/)?(?:namespaces\/\{namespace\}\/)?([^/]*)/;

function namesIn(value: unknown, of: 'schemas' | 'parameters'): string[] {
  return [...JSON.stringify(value).matchAll(REFERENCE)]
    .filter(([, section]) => (section === 'parameters') === (of === 'parameters'))
    .map(([, , name = '']) => name);
}

/** The named schemas, and all that they refer to. */
function reachable(schemas: Named<Schema>, names: string[]): Named<Schema> {
  const found = new Set(names);
  for (const name of found) namesIn(schemas[name] ?? {}, 'schemas').forEach((other) => found.add(other));
  return Object.fromEntries(Object.entries(schemas).filter(([name]) => found.has(name)));
}

function nativePaths(paths: Named, apis: readonly Api[]): Named {
  const native = apis.filter(({ source, group }) => source === 'native' && KUBERNETES_GROUPS.has(group));
  const known = new Set(
    native.flatMap((api) =>
      ['', ...(api.resources ?? []).map(({ name }) => name)].map((name) => `${apiVersionOf(api)} ${name}`),
    ),
  );
  const isNative = ([path, item]: [string, object]): boolean => {
    const [, group = '', version = '', plural] = PATH.exec(path) ?? [];
    return (
      known.has(`${apiVersionOf({ group, version })} ${plural}`) &&
      namesIn(item, 'schemas').every((name) => KUBERNETES_SCHEMA.test(name))
    );
  };
  return Object.fromEntries(Object.entries(paths).filter(isNative));
}

/** The paths and schemas of these APIs. No reference in a CRD is followed, since a tenant wrote it. */
function ownParts(
  shared: { paths?: Named; schemas?: Named<Schema> },
  apis: readonly Api[],
  crds: readonly Definition[],
  dialect: 'v2' | 'v3',
): { paths: Named; schemas: Named<Schema> } {
  const paths = nativePaths(shared.paths ?? {}, apis);
  const custom = new Set(apis.filter(({ source }) => source === 'crd').map(apiVersionOf));
  const needed = [...namesIn(paths, 'schemas'), ...(custom.size > 0 ? Object.values(SHARED_SCHEMAS) : [])];
  const schemas = reachable(shared.schemas ?? {}, needed);
  for (const crd of crds)
    for (const version of crd.spec.versions) {
      if (!version.served || !custom.has(`${crd.spec.group}/${version.name}`)) continue;
      const added = customOpenApi(crd, version, dialect);
      Object.assign(paths, added.paths);
      for (const [name, schema] of Object.entries(added.schemas)) schemas[name] ??= schema;
    }
  return { paths, schemas };
}

/** `/openapi/v2`, from the shared server's. */
export function ownOpenApiV2(shared: OpenApiV2, apis: readonly Api[], crds: readonly Definition[]): OpenApiV2 {
  const { paths, schemas } = ownParts({ paths: shared.paths, schemas: shared.definitions }, apis, crds, 'v2');
  const used = new Set(namesIn(paths, 'parameters'));
  const parameters = Object.fromEntries(Object.entries(shared.parameters ?? {}).filter(([name]) => used.has(name)));
  return { ...shared, paths, definitions: schemas, parameters };
}

/** Where the shared server has what `ownOpenApiV3` needs. The group `apps` has every schema that a CRD refers to. */
export function sharedOpenApiV3Path(api: Api): string {
  return `/openapi/v3${api.source === 'crd' ? '/apis/apps/v1' : groupVersionPath(api)}`;
}

/** `/openapi/v3/apis/<group>/<version>`. */
export function ownOpenApiV3(shared: OpenApiV3, api: Api, crds: readonly Definition[]): OpenApiV3 {
  const { paths, schemas } = ownParts({ paths: shared.paths, schemas: shared.components?.schemas }, [api], crds, 'v3');
  return { ...shared, paths, components: { ...shared.components, schemas } };
}

/** `/openapi/v3`. Nothing shows whose extension API server a shared schema came from, so those are left out. */
export function openApiIndex(apis: readonly Api[], hashOf: (api: Api) => string | undefined): object {
  const entries = apis
    .filter(({ source }) => source !== 'extension')
    .map((api) => {
      const [path, hash] = [groupVersionPath(api), hashOf(api)];
      return [path.slice(1), { serverRelativeURL: `/openapi/v3${path}${hash ? `?hash=${hash}` : ''}` }];
    });
  return { paths: Object.fromEntries(entries) };
}
