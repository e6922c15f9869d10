import { NEW_ADDON_PAGE } from '../paths';

/**
 * Parameters that are not carried to another cluster. The first two are a position in this cluster's list. The others
 * open a dialog or a later step, and nobody should arrive in production with Delete already open.
 */
const LOCAL = ['cursor', 'offset', 'open', 'resolve', 'screen', 'selected', 'first'];

/** Parameters of one page that name a snapshot, a cluster path or a saved state of this cluster. */
const LOCAL_TO_PAGE: Record<string, string[]> = {
  '/control-planes/new': ['fromSnapshot', 'clusterPath', 'reattach'],
  '/recovery': ['from'],
};

const MIGRATION = /^\/migrations\/(?!(new|move)$)[^/]+$/;
const EDITOR = /^(\/addons\/[^/]+|\/blueprints\/[^/]+\/[^/]+)\/edit$/;

/** Where a page of this cluster is in another one: the same path and filters, without what only means something here. */
export function samePlace({ pathname, search }: { pathname: string; search: string }): string {
  if (MIGRATION.test(pathname)) return '/migrations';
  const edited = pathname !== NEW_ADDON_PAGE && EDITOR.exec(pathname)?.[1];
  if (edited) return edited;

  const query = new URLSearchParams(search);
  for (const key of [...LOCAL, ...(LOCAL_TO_PAGE[pathname] ?? [])]) query.delete(key);
  const kept = query.toString();
  return kept ? `${pathname}?${kept}` : pathname;
}
