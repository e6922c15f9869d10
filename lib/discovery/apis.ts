import { sha256 } from '@noble/hashes/sha2.js';
import { utf8ToBytes } from '@noble/hashes/utils.js';
import { z } from 'zod';
import { compareText } from '../kube/object';
import { apiVersionOf, compareVersions } from '../mapper/type';

/* The APIs of one control plane, with all that Kubernetes' discovery says about them. */

const words = z
  .array(z.string())
  .nullish()
  .transform((list) => list ?? undefined);

const apiResource = z.object({
  /** A plural, or a subresource such as `deployments/scale`. */
  name: z.string(),
  singularName: z.string().default(''),
  namespaced: z.boolean(),
  group: z.string().optional(),
  version: z.string().optional(),
  kind: z.string(),
  verbs: words.transform((list) => list ?? []),
  shortNames: words.optional(),
  categories: words.optional(),
  storageVersionHash: z.string().optional(),
});
export type ApiResource = z.output<typeof apiResource>;

const resourceList = z.object({ kind: z.literal('APIResourceList'), resources: z.array(apiResource).nullish() });

/** What `/apis/<group>/<version>` lists, or undefined if the answer is something else. */
export function resourcesIn(document: unknown): ApiResource[] | undefined {
  const list = resourceList.safeParse(document).data;
  return list && (list.resources ?? []);
}

/** One version of one group. */
export interface Api {
  group: string;
  version: string;
  /** Whether the server has it by itself, from CRDs, or from an extension API server. */
  source: 'native' | 'crd' | 'extension';
  /** Undefined for an extension API server that has not said. */
  resources?: ApiResource[];
}

interface Names {
  plural: string;
  singular?: string;
  kind: string;
  listKind?: string;
  shortNames?: string[];
  categories?: string[];
}

/** The parts of a CustomResourceDefinition that discovery and OpenAPI are made from. */
export interface Definition {
  metadata: { name: string; resourceVersion?: string };
  spec: {
    group: string;
    scope: string;
    names: Names;
    preserveUnknownFields?: boolean;
    versions: {
      name: string;
      served: boolean;
      storage: boolean;
      subresources?: { status?: object; scale?: object };
      selectableFields?: { jsonPath: string }[];
      schema?: { openAPIV3Schema?: object };
    }[];
  };
  status?: { acceptedNames?: Names; conditions?: { type: string; status: string }[] | null };
}

const statusOf = (crd: Definition, condition: string): string | undefined =>
  crd.status?.conditions?.find(({ type }) => type === condition)?.status;

/** Whether the server has yet to accept or refuse the names of a CRD that was just written. */
export function isSettling(crd: Definition): boolean {
  if (statusOf(crd, 'NamesAccepted') === 'False') return false;
  const text = (names?: Names): string =>
    JSON.stringify([names?.plural, names?.singular, names?.kind, names?.shortNames ?? [], names?.categories ?? []]);
  return statusOf(crd, 'Established') !== 'True' || text(crd.spec.names) !== text(crd.status?.acceptedNames);
}

const CUSTOM_VERBS = ['delete', 'deletecollection', 'get', 'list', 'patch', 'create', 'update', 'watch'];
const TERMINATING_VERBS = ['delete', 'deletecollection', 'get', 'list', 'watch'];
const SUBRESOURCE_VERBS = ['get', 'patch', 'update'];

/** The first of these resources that comes from a CRD. No built-in type has these verbs in this order. */
export function firstCustom(resources: readonly ApiResource[]): ApiResource | undefined {
  return resources.find(({ verbs }) => [CUSTOM_VERBS.join(), TERMINATING_VERBS.join()].includes(verbs.join()));
}

/** What one CRD adds to each version that it serves. Objects can be stored as soon as its names are accepted. */
export function apisOf(crd: Definition): Api[] {
  const names = crd.status?.acceptedNames;
  if (!names || ![statusOf(crd, 'Established'), statusOf(crd, 'NamesAccepted')].includes('True')) return [];
  const { group, scope, versions } = crd.spec;
  const { plural, singular = '', kind, shortNames, categories } = names;
  const stored = sha256(utf8ToBytes(`${group}/${versions.find(({ storage }) => storage)?.name}/${kind}`));
  const common = { singularName: '', namespaced: scope === 'Namespaced', kind, verbs: SUBRESOURCE_VERBS };
  const main = {
    ...common,
    name: plural,
    singularName: singular,
    verbs: statusOf(crd, 'Terminating') === 'True' ? TERMINATING_VERBS : CUSTOM_VERBS,
    shortNames,
    categories,
    storageVersionHash: btoa(String.fromCharCode(...stored.subarray(0, 8))),
  };
  const status = { ...common, name: `${plural}/status` };
  const scale = { ...common, name: `${plural}/scale`, group: 'autoscaling', version: 'v1', kind: 'Scale' };
  return versions
    .filter(({ served }) => served)
    .map(({ name, subresources }) => ({
      group,
      version: name,
      source: 'crd',
      resources: [main, ...(subresources?.status ? [status] : []), ...(subresources?.scale ? [scale] : [])],
    }));
}

/**
 * Each group version once, in the order in which a client resolves a name that several have. A CRD adds nothing to a
 * group version that the server or an extension API server answers for.
 */
export function joinApis(native: readonly Api[], ofCrds: readonly Api[], extensions: readonly Api[]): Api[] {
  const taken = new Set([...native, ...extensions].map(apiVersionOf));
  const custom = new Map<string, Api & { resources: ApiResource[] }>();
  for (const api of ofCrds.filter((each) => !taken.has(apiVersionOf(each)))) {
    const joined = custom.get(apiVersionOf(api)) ?? { ...api, resources: [] };
    joined.resources.push(...(api.resources ?? []));
    custom.set(apiVersionOf(api), joined);
  }
  const sorted = [...custom.values()].sort(
    (a, b) => compareText(a.group, b.group) || compareVersions(a.version, b.version),
  );
  return [...native, ...sorted, ...extensions];
}
