import type { ServiceRef } from '../gateway/references';
import type { Endpoint } from '../schemas/kplane';
import type { ResolvedUrl } from './api';

export const URL_KINDS = ['internal', 'external', 'join'] as const;
export type UrlKind = (typeof URL_KINDS)[number];

const FALLBACKS = {
  internal: ['endpoint'],
  external: ['externalEndpoint', 'endpoint'],
  join: ['joinEndpoint', 'externalEndpoint', 'endpoint'],
} as const;

export function servedPath(clusterPath: string): string {
  return `/clusters/${clusterPath}/control-plane`;
}

/** The first non-empty field of the chain, with status before spec at each step. */
export function writtenUrl(endpoint: Endpoint, kind: UrlKind): Omit<ResolvedUrl, 'url'> | undefined {
  for (const name of FALLBACKS[kind]) {
    for (const section of ['status', 'spec'] as const) {
      const written = endpoint[section]?.[name];
      if (written) return { written, field: `${section}.${name}` };
    }
  }
  return undefined;
}

/** A URL as kplane's operator works it out. Behind a gateway the route adds the path to the external one. */
export function resolveUrl(
  endpoint: Endpoint,
  kind: UrlKind,
  { clusterPath, hasGateway }: { clusterPath: string; hasGateway: boolean },
): ResolvedUrl | undefined {
  const source = writtenUrl(endpoint, kind);
  if (!source) return undefined;
  return {
    ...source,
    url: kind === 'external' && hasGateway ? source.written : withClusterPath(source.written, clusterPath),
  };
}

/** Appends the cluster path as the operator does with Go's net/url, useless results included. */
export function withClusterPath(url: string, clusterPath: string): string | null {
  const [, scheme = '', authority = '', path = '', suffix = ''] =
    /^([a-z][a-z0-9+.-]*:)?(\/\/[^/?#]*)?([^?#]*)(.*)$/is.exec(url) ?? [];
  const unparsable =
    /\p{Cc}|%(?![0-9a-f]{2})/iu.test(url) || (authority && !/^\/\/(\S*@)?(\[.+\]|[^\s:]*)(:\d*)?$/.test(authority));
  if (unparsable || (!scheme && !authority && /^[^/]*:/.test(path))) return null;

  const opaque = scheme !== '' && authority === '' && !path.startsWith('/');
  if (url === '' || opaque || (path.includes('/clusters/') && path.includes('/control-plane'))) return url;
  const base = path
    .split('/')
    .filter(Boolean)
    .map((segment) => `/${segment}`);
  return `${scheme}${authority}${base.join('')}${servedPath(clusterPath)}${suffix}`;
}

export function parseHttpUrl(url: string | null | undefined): URL | undefined {
  return url && /^https?:\/\//i.test(url) && URL.canParse(url) ? new URL(url) : undefined;
}

/** Every cluster path that a URL names, with its escapes decoded: as written, and once a client has tidied any `..`. */
export function pathsNamedBy(url: string): string[] {
  const path = url
    .replace(/[?#].*/s, '')
    .replace(/%([0-7][0-9a-f])/gi, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)));
  if (!path.includes('/clusters')) return [];
  return (path.includes('/..') ? [path, withoutDots(path)] : [path]).flatMap((reading) =>
    Array.from(reading.matchAll(/\/clusters(?=\/+([^/]*))/g), ([, name = '']) => name),
  );
}

function withoutDots(path: string): string {
  const tidied: string[] = [];
  for (const segment of path.split('/')) {
    if (segment === '..') tidied.pop();
    else if (segment && segment !== '.') tidied.push(segment);
  }
  return `/${tidied.join('/')}`;
}

/** Whether a URL ends at this cluster path, and names it once and no other. */
export function leadsTo(url: string, clusterPath: string): boolean {
  const pathname = parseHttpUrl(url)?.pathname.replace(/\/$/, '');
  return pathname !== undefined && pathname.endsWith(servedPath(clusterPath)) && pathsNamedBy(url).length === 1;
}

/** The host as a socket takes it: an IPv6 address has no brackets. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** Only these two endings are certain to stay in the cluster: `name.namespace.svc.example.com` is anyone's. */
export function serviceNamedBy(url: URL | undefined): ServiceRef | undefined {
  const [, name, namespace] = /^([^.]+)\.([^.]+)\.svc(?:\.cluster\.local\.?)?$/.exec(url?.hostname ?? '') ?? [];
  return url && name && namespace ? { namespace, name, port: portOf(url) } : undefined;
}
