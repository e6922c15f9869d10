import type { Ref } from './kube/object';

/** Stands for the namespace in the URL of a cluster-scoped object. No namespace can have this name. */
export const NO_NAMESPACE = '_';

const segment = (text: string | undefined): string => encodeURIComponent(text || NO_NAMESPACE);

/** Leaves out the values that are empty. */
export function withQuery(path: string, query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export const migrationPath = (id: string): string => `/migrations/${segment(id)}`;

export function controlPlanePage({ namespace, name }: Ref): string {
  return `/control-planes/${segment(namespace)}/${segment(name)}`;
}

/** Where to go after signing in: `next` if it stays on this site, however a browser would read it. */
export function safeReturnPath(next: string | null): string {
  const base = 'http://planedeck.invalid';
  const url = next?.startsWith('/') && URL.canParse(next, base) ? new URL(next, base) : undefined;
  const isLocal = url?.origin === base && !url.pathname.startsWith('//') && !url.pathname.startsWith('/api/');
  return isLocal ? url.pathname + url.search : '/control-planes';
}

export function tenantPath(name: string): string {
  return `/tenants/${segment(name)}`;
}

export const addonPage = (name: string): string => `/addons/${segment(name)}`;

/** The editor of an add-on that has no name yet. Any word here could be an add-on's name. */
export const NEW_ADDON_PAGE = `${addonPage('')}/edit`;
