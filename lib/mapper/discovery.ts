import { z } from 'zod';
import { DNS_LABEL, LABEL_LIMIT, subdomainFault } from '../kube/dns';
import { compareText } from '../kube/object';
import { apiVersionOf, compareVersions, splitApiVersion, VERBS, type Catalog, type ServedType } from './type';

/* Reads discovery documents. A tenant may have written them, and their names end up in URLs, so each is checked. */

const SHORT_NAMES_KEPT = 8;
const NONE: readonly string[] = Object.freeze([]);

const label = z.string().max(LABEL_LIMIT).regex(DNS_LABEL);
const kind = z.string().regex(/^[A-Za-z][-A-Za-z0-9]{0,62}$/);
const group = z.string().refine((name) => name === '' || !subdomainFault(name));
const groupVersion = z.object({ group, version: label });
const words = z.array(z.string()).nullish();

/** A list without whatever does not fit, so that one bad entry hides no other. */
function lenient<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z
    .array(z.unknown())
    .nullish()
    .transform((values) => (values ?? []).flatMap((value) => item.safeParse(value).data ?? []));
}

const aggregated = z.object({
  kind: z.literal('APIGroupDiscoveryList'),
  items: lenient(
    z.object({
      metadata: z.object({ name: group.optional() }).optional(),
      versions: lenient(
        z.object({
          version: label,
          freshness: z.string().optional(),
          resources: lenient(
            z.object({
              resource: label,
              singularResource: z.string().optional(),
              responseKind: z.object({ kind }),
              scope: z.enum(['Cluster', 'Namespaced']),
              verbs: words,
              shortNames: words,
            }),
          ),
        }),
      ),
    }),
  ),
});

const olderRoot = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('APIVersions'), versions: lenient(z.string()) }),
  z.object({
    kind: z.literal('APIGroupList'),
    groups: lenient(z.object({ versions: lenient(z.object({ groupVersion: z.string() })) })),
  }),
]);

const resourceList = z.object({
  kind: z.literal('APIResourceList'),
  // A subresource has a slash in its name, and so falls out.
  resources: lenient(
    z.object({
      name: label,
      singularName: z.string().optional(),
      kind,
      namespaced: z.boolean(),
      verbs: words,
      shortNames: words,
    }),
  ),
});

const definition = z.object({
  spec: z.object({
    group,
    scope: z.enum(['Cluster', 'Namespaced']),
    versions: lenient(z.object({ name: label, served: z.literal(true) })),
  }),
  // Until its names are accepted a CRD is not served.
  status: z.object({
    acceptedNames: z.object({ plural: label, singular: z.string().optional(), kind, shortNames: words }),
  }),
});

/** The types that a CustomResourceDefinition adds. */
export function readDefinition(document: unknown): ServedType[] {
  const crd = definition.safeParse(document).data;
  if (!crd) return [];
  const entry = { ...crd.status.acceptedNames, scope: crd.spec.scope, verbs: [...VERBS] };
  return crd.spec.versions.map(({ name }) => typeOf({ group: crd.spec.group, version: name }, entry));
}

const apiServices = z.object({
  items: lenient(
    z.object({
      metadata: z.object({ labels: z.record(z.string(), z.string()).optional() }),
      spec: z.object({
        group: group.default(''),
        version: label,
        service: z.unknown().optional(),
        groupPriorityMinimum: z.number().default(0),
        versionPriority: z.number().default(0),
      }),
    }),
  ),
});

/** The group versions that a server was started with, and those that it passes on to extension API servers, best first. */
export function readApiServices(document: unknown): { native: string[]; extensions: string[] } {
  const items = apiServices.safeParse(document).data?.items ?? [];
  items.sort(
    ({ spec: a }, { spec: b }) =>
      b.groupPriorityMinimum - a.groupPriorityMinimum ||
      compareText(a.group, b.group) ||
      b.versionPriority - a.versionPriority ||
      compareVersions(a.version, b.version),
  );
  const native = items.filter(
    ({ metadata, spec }) =>
      !spec.service && metadata.labels?.['kube-aggregator.kubernetes.io/automanaged'] === 'onstart',
  );
  return {
    native: native.map(({ spec }) => apiVersionOf(spec)),
    extensions: items.filter(({ spec }) => spec.service).map(({ spec }) => apiVersionOf(spec)),
  };
}

/** `/api` or `/apis` as aggregated discovery, or undefined if the server sent something else. */
export function readAggregated(document: unknown): Catalog | undefined {
  const versions = aggregated
    .safeParse(document)
    .data?.items.flatMap(({ metadata, versions: served }) =>
      served.map((version) => ({ ...version, group: metadata?.name ?? '' })),
    );
  return (
    versions && {
      unavailable: versions.filter(({ freshness }) => freshness === 'Stale').map(apiVersionOf),
      types: versions
        .filter(({ freshness }) => freshness !== 'Stale')
        .flatMap((at) =>
          at.resources.map(({ resource, singularResource, responseKind, ...rest }) =>
            typeOf(at, { ...rest, plural: resource, singular: singularResource, kind: responseKind.kind }),
          ),
        ),
    }
  );
}

/** The group versions that an older `/api` or `/apis` names, each of which has a document of its own. */
export function readGroupVersions(document: unknown): string[] | undefined {
  const root = olderRoot.safeParse(document).data;
  const names =
    root?.kind === 'APIGroupList'
      ? root.groups.flatMap(({ versions }) => versions.map((version) => version.groupVersion))
      : root?.versions;
  return names?.filter((name) => groupVersion.safeParse(splitApiVersion(name)).success);
}

export function readResourceList(apiVersion: string, document: unknown): ServedType[] | undefined {
  const at = splitApiVersion(apiVersion);
  return resourceList
    .safeParse(document)
    .data?.resources.map(({ name, singularName, namespaced, ...rest }) =>
      typeOf(at, { ...rest, plural: name, singular: singularName, scope: namespaced ? 'Namespaced' : 'Cluster' }),
    );
}

interface Entry extends Pick<ServedType, 'plural' | 'kind' | 'scope'> {
  singular?: string;
  verbs?: string[] | null;
  shortNames?: string[] | null;
}

function typeOf(at: { group: string; version: string }, entry: Entry): ServedType {
  const isLabel = (name = ''): boolean => name.length <= LABEL_LIMIT && DNS_LABEL.test(name);
  const shortNames = entry.shortNames?.filter(isLabel).slice(0, SHORT_NAMES_KEPT);
  const verbs = VERBS.filter((verb) => entry.verbs?.includes(verb));
  return {
    group: at.group,
    version: at.version,
    kind: entry.kind,
    plural: entry.plural,
    singular: entry.singular && isLabel(entry.singular) ? entry.singular : entry.kind.toLowerCase(),
    scope: entry.scope,
    // Nearly every CRD has all the verbs, and a fleet has tens of thousands of CRDs.
    verbs: verbs.length === VERBS.length ? VERBS : verbs,
    shortNames: shortNames?.length ? shortNames : NONE,
  };
}
