import type { Tree } from './tree';

/** Each tenant is a namespace, and every member is copied to each, so an organisation's owners cannot make any number. */
export const SELF_SERVICE_LIMIT = 500;

/** Whether the organisation that holds `name` in `after` has grown, and is now past what its owners may make of it. */
export function outgrowsLimit(before: Tree, after: Tree, name: string): boolean {
  const top = after.organisationOf(name);
  return after.subtree(top).length > Math.max(SELF_SERVICE_LIMIT, before.subtree(top).length);
}
