import { KUBERNETES_GROUPS } from '../mapper/tables';

/* Which document of discovery a request asks for, and in which format. */

export type Wanted =
  | { document: 'root' | 'groups' | 'openapi-v2' | 'openapi-index' | 'none' }
  | { document: 'group'; group: string }
  | { document: 'resources' | 'openapi-v3'; group: string; version: string };

/** A CRD's group must have a dot, so the shared server's answer about a group such as `apps` names no tenant. */
const canBeCustom = (group: string): boolean => group.includes('.') || !KUBERNETES_GROUPS.has(group);

/** For a path's decoded segments. Undefined if the shared server's own answer may be passed on. */
export function wantedAt(segments: readonly string[]): Wanted | undefined {
  const [first, ...rest] = segments;
  if (first === undefined) return { document: 'root' };
  if (first === 'apis') {
    const [group, version] = rest;
    if (group === undefined) return { document: 'groups' };
    if (version === undefined) return { document: 'group', group };
    return rest.length === 2 && canBeCustom(group) ? { document: 'resources', group, version } : undefined;
  }
  if (first !== 'openapi') return undefined;
  const path = rest.join('/');
  if (path === 'v2') return { document: 'openapi-v2' };
  if (path === 'v3') return { document: 'openapi-index' };
  if (path === 'v3/api/v1' || path === 'v3/version') return undefined;
  const [, group, version] = /^v3\/apis\/([^/]+)\/([^/]+)$/.exec(path) ?? [];
  if (!group || !version) return { document: 'none' };
  return canBeCustom(group) ? { document: 'openapi-v3', group, version } : undefined;
}

export interface Format {
  encoding: 'json' | 'yaml' | 'protobuf';
  contentType: string;
  /** The version of aggregated discovery, if that form was asked for. */
  aggregated?: string;
}

type Offers = Record<string, Format>;

const JSON_ONLY = { 'application/json': { encoding: 'json', contentType: 'application/json' } } satisfies Offers;
const KUBERNETES: Offers = {
  ...JSON_ONLY,
  'application/yaml': { encoding: 'yaml', contentType: 'application/yaml' },
  'application/vnd.kubernetes.protobuf': { encoding: 'protobuf', contentType: 'application/vnd.kubernetes.protobuf' },
};
const V2_PROTOBUF = 'application/com.github.proto-openapi.spec.v2.v1.0+protobuf';
const OPENAPI_V2: Offers = {
  ...JSON_ONLY,
  [V2_PROTOBUF]: { encoding: 'protobuf', contentType: V2_PROTOBUF },
  // client-go asks by this older name, which it cannot parse as a Content-Type.
  'application/com.github.proto-openapi.spec.v2@v1.0+protobuf': { encoding: 'protobuf', contentType: V2_PROTOBUF },
};

export function offersFor({ document }: Wanted): Offers {
  if (document === 'openapi-v2') return OPENAPI_V2;
  return ['groups', 'group', 'resources'].includes(document) ? KUBERNETES : JSON_ONLY;
}

/** The clauses of an Accept header: the highest quality first, and among equals those without a wildcard. */
function clausesOf(accept: string): { type: string; parameters: Map<string, string> }[] {
  const clauses = accept.split(',').map((clause) => {
    const [name = '', ...rest] = clause.split(';').map((part) => part.trim());
    const parameters = new Map(rest.map((part) => part.split('=', 2).map((word) => word.trim()) as [string, string]));
    const type = name === '*' ? '*/*' : name;
    return { type, parameters, quality: Number(parameters.get('q') ?? 1) || 0, wildcards: type.split('*').length };
  });
  return clauses.sort((a, b) => b.quality - a.quality || a.wildcards - b.wildcards);
}

/** Chooses as an API server does. Undefined if the client takes nothing that is offered. */
export function negotiate(wanted: Wanted, accept = ''): Format | undefined {
  // An API server does not look at the header for these two.
  if (wanted.document === 'root' || wanted.document === 'openapi-index') return JSON_ONLY['application/json'];
  const offers = offersFor(wanted);
  for (const { type, parameters } of clausesOf(accept || '*/*')) {
    const [, format] = Object.entries(offers).find(([name]) => [name, 'application/*', '*/*'].includes(type)) ?? [];
    if (!format) continue;
    const [g, v, as] = ['g', 'v', 'as'].map((name) => parameters.get(name));
    if (offers !== KUBERNETES || (g ?? v ?? as) === undefined) return format;
    const isAggregated = g === 'apidiscovery.k8s.io' && as === 'APIGroupDiscoveryList' && /^v2(beta1)?$/.test(v ?? '');
    if (isAggregated && wanted.document === 'groups')
      return { ...format, contentType: `${format.contentType};g=${g};v=${v};as=${as}`, aggregated: v };
  }
  return undefined;
}
