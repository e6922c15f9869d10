import { contains } from '../kube/object';
import type { HttpRoute, RouteRule } from './kinds';
import { routeFault } from './schemas';

/*
 * At kplane's shared API server, impersonation may reach beyond the caller's own control plane. So a route that
 * Planedeck writes removes the headers that ask for it.
 */

export const IMPERSONATE_USER = 'Impersonate-User';

/**
 * A filter takes no wildcard, so it cannot name `Impersonate-Extra-*`. It does not have to: an API server refuses a
 * request that has those headers without `Impersonate-User`.
 */
const HEADERS = [IMPERSONATE_USER, 'Impersonate-Group', 'Impersonate-Uid'];
const MODIFIER = 'RequestHeaderModifier';

/** A rule may have only one filter of this type, so one that is there is extended. */
function withRemoval(rule: RouteRule): RouteRule {
  const { filters = [] } = rule;
  const present = filters.find(({ type }) => type === MODIFIER);
  const { remove = [] } = present?.requestHeaderModifier ?? {};
  const missing = HEADERS.filter((header) => !remove.some((each) => each.toLowerCase() === header.toLowerCase()));
  if (missing.length === 0) return rule;
  const requestHeaderModifier = { ...present?.requestHeaderModifier, remove: [...remove, ...missing] };
  const modifier = { type: MODIFIER, requestHeaderModifier };
  return {
    ...rule,
    filters: present ? filters.map((each) => (each === present ? modifier : each)) : [...filters, modifier],
  };
}

/** Whether every rule removes the headers. A malformed route is not known to. */
export function dropsImpersonation(route: HttpRoute): boolean {
  return !routeFault(route) && (route.spec.rules ?? []).every((rule) => withRemoval(rule) === rule);
}

/** The route with the headers removed in every rule. It is the very same object if there is nothing to add, or no way to. */
export function dropImpersonation(route: HttpRoute): HttpRoute {
  if (routeFault(route) || dropsImpersonation(route)) return route;
  return { ...route, spec: { ...route.spec, rules: route.spec.rules?.map(withRemoval) } };
}

/** Whether a route is as it was saved. Planedeck may have added the removal since, which is no difference. */
export function isAsSaved(actual: HttpRoute, saved: HttpRoute): boolean {
  return [saved, dropImpersonation(saved)].some(({ spec }) => contains(actual.spec, spec));
}
