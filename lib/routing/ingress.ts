import type { ServiceRef } from '../gateway/references';
import { ANY_HOST, covers, isWildcard, specificity, trimSlash, type PathMatch } from '../gateway/matching';
import { compareAge } from '../kube/object';
import type { Ingress, IngressBackend } from './kinds';

/** One path of an Ingress, or its default backend. */
export interface IngressPath {
  ingress: Ingress;
  hostname: string;
  path: PathMatch;
  service?: ServiceRef;
  isDefault: boolean;
}

const NGINX = 'nginx.ingress.kubernetes.io';
const REWRITING_ANNOTATIONS = [`${NGINX}/rewrite-target`, 'traefik.ingress.kubernetes.io/router.middlewares'];

export function pathsOf(ingress: Ingress): IngressPath[] {
  const { rules = [], defaultBackend } = ingress.spec ?? {};
  const serviceOf = ({ service }: IngressBackend): ServiceRef | undefined =>
    service && {
      namespace: ingress.metadata.namespace ?? '',
      name: service.name,
      port: service.port?.number ?? service.port?.name,
    };
  const paths = rules.flatMap(({ host, http }) =>
    (http?.paths ?? []).map(({ path = '/', pathType, backend }) => ({
      ingress,
      hostname: host || ANY_HOST,
      path: { type: matchType(pathType, path), value: path },
      service: serviceOf(backend),
      isDefault: false,
    })),
  );
  if (!defaultBackend) return paths;
  const path = { type: 'PathPrefix', value: '/' };
  return [...paths, { ingress, hostname: ANY_HOST, path, service: serviceOf(defaultBackend), isDefault: true }];
}

/** Controllers read an ImplementationSpecific path as a prefix, unless it looks like a pattern. */
function matchType(pathType: string, path: string): string {
  if (pathType === 'Exact') return 'Exact';
  return pathType === 'Prefix' || !/[*+?()[\]|$^]/.test(path) ? 'PathPrefix' : 'RegularExpression';
}

/** Unlike the Gateway API's, an Ingress's wildcard stands for exactly one label. */
function matchesHost(pattern: string, host: string): boolean {
  if (pattern === ANY_HOST || !isWildcard(pattern)) return covers(pattern, host);
  return host.includes('.') && pattern.slice(1) === host.slice(host.indexOf('.'));
}

/** The paths that apply to a host, in the order that they are tried: by host, longest, then Exact before Prefix. */
export function rankIngresses(ingresses: Ingress[], host: string): IngressPath[] {
  return ingresses
    .flatMap(pathsOf)
    .filter(({ hostname }) => matchesHost(hostname, host))
    .sort(
      (a, b) =>
        Number(a.isDefault) - Number(b.isDefault) ||
        specificity(b.hostname) - specificity(a.hostname) ||
        trimSlash(b.path.value).length - trimSlash(a.path.value).length ||
        Number(b.path.type === 'Exact') - Number(a.path.type === 'Exact') ||
        compareAge(a.ingress, b.ingress),
    );
}

export function mayRewrite({ metadata }: Ingress): boolean {
  return REWRITING_ANNOTATIONS.some((key) => metadata.annotations?.[key] !== undefined);
}

export function asksForBackendTls({ metadata: { annotations = {} } }: Ingress): boolean {
  return (
    annotations[`${NGINX}/backend-protocol`]?.toUpperCase() === 'HTTPS' ||
    annotations[`${NGINX}/ssl-passthrough`] === 'true'
  );
}

/** Otherwise the controller answers with its default certificate, which is self-signed unless it was given one. */
export function hasCertificateFor({ metadata, spec }: Ingress, host: string): boolean {
  if (metadata.annotations?.[`${NGINX}/ssl-passthrough`] === 'true') return true;
  return spec?.tls?.some(({ hosts = [ANY_HOST] }) => hosts.some((pattern) => covers(pattern, host))) ?? false;
}
