import { compareAge } from '../kube/object';
import type { HttpRoute, RouteMatch, RouteRule } from './kinds';

/** Stands for an absent hostname, which matches every host. */
export const ANY_HOST = '*';

export function isWildcard(pattern: string): boolean {
  return pattern.startsWith('*');
}

/** Whether every host that `name` matches is matched by `pattern`. `*.example.com` never covers `example.com`. */
export function covers(pattern: string, name: string): boolean {
  return pattern === name || (isWildcard(pattern) && name.endsWith(pattern.slice(1)));
}

/** The narrower of two names, or undefined if no host matches both. */
export function intersect(a: string, b: string): string | undefined {
  if (covers(a, b)) return b;
  return covers(b, a) ? a : undefined;
}

/** Every pattern that matches a host, the most specific first. */
export function patternsFor(host: string): string[] {
  const labels = host.split('.');
  return [host, ...labels.slice(1).map((_, index) => ['*', ...labels.slice(index + 1)].join('.')), ANY_HOST];
}

/** Of two patterns that match one host, the higher takes the request. */
export function specificity(pattern: string): number {
  return isWildcard(pattern) ? pattern.length : Number.MAX_SAFE_INTEGER;
}

export function hostnamesOf({ spec }: { spec: { hostnames?: string[] } }): string[] {
  return spec.hostnames?.length ? spec.hostnames : [ANY_HOST];
}

export interface PathMatch {
  type: string;
  value: string;
}

export function pathMatchOf({ path }: RouteMatch): PathMatch {
  return { type: path?.type ?? 'PathPrefix', value: path?.value ?? '/' };
}

export function trimSlash(path: string): string {
  return path.endsWith('/') ? path.slice(0, -1) : path;
}

/** Prefixes compare whole segments, case-sensitively, and ignore a trailing slash. */
export function hasPrefix(path: string, prefix: string): boolean {
  return `${path}/`.startsWith(`${trimSlash(prefix)}/`);
}

export function replacePrefix(path: string, prefix: string, replacement: string): string {
  return trimSlash(replacement) + path.slice(trimSlash(prefix).length) || '/';
}

export function hasFilter({ filters = [] }: RouteRule, type: string): boolean {
  return filters.some((filter) => filter.type === type);
}

/** Why no controller may accept this rule, as a phrase that follows its subject. */
export function ruleFault(rule: RouteRule): string | undefined {
  if (hasFilter(rule, 'URLRewrite') && hasFilter(rule, 'RequestRedirect')) return 'both rewrites and redirects';
  const modifier = rule.filters?.find(({ type }) => type === 'URLRewrite')?.urlRewrite?.path;
  if (modifier?.type !== 'ReplacePrefixMatch') return undefined;
  const [match = {}, ...more] = rule.matches ?? [];
  const hasOnePrefix = more.length === 0 && pathMatchOf(match).type === 'PathPrefix';
  return hasOnePrefix ? undefined : 'replaces a prefix without having exactly one PathPrefix match';
}

/** The path that the backend receives. Undefined where a filter of the controller's own may change it. */
export function forwardedPath(rule: RouteRule, match: PathMatch, path: string): string | undefined {
  if (hasFilter(rule, 'ExtensionRef')) return undefined;
  const modifier = rule.filters?.find(({ type }) => type === 'URLRewrite')?.urlRewrite?.path;
  if (!modifier) return path;
  if (modifier.type === 'ReplaceFullPath') return modifier.replaceFullPath;
  const { replacePrefixMatch } = modifier;
  return replacePrefixMatch === undefined ? undefined : replacePrefix(path, match.value, replacePrefixMatch);
}

/** One match of one rule, which is the unit that competes for a request. */
export interface Contender {
  route: HttpRoute;
  /** The route's most specific hostname that matches the request. */
  hostname: string;
  rule: RouteRule;
  ruleIndex: number;
  match: RouteMatch;
  path: PathMatch;
}

/** Every match of these routes that applies to a host, in the order that a gateway tries them. */
export function rank(routes: HttpRoute[], host: string): Contender[] {
  return routes.flatMap((route) => contendersOf(route, host)).sort(comparePrecedence);
}

/** A rule's matches, with the API's default for a rule that has none. */
export function matchesOf({ matches }: RouteRule): RouteMatch[] {
  return matches?.length ? matches : [{}];
}

export function rulesOf({ spec }: HttpRoute): RouteRule[] {
  return spec.rules?.length ? spec.rules : [{}];
}

function contendersOf(route: HttpRoute, host: string): Contender[] {
  const [hostname] = hostnamesOf(route)
    .filter((pattern) => covers(pattern, host))
    .sort((a, b) => specificity(b) - specificity(a));
  if (hostname === undefined) return [];
  return rulesOf(route).flatMap((rule, ruleIndex) =>
    matchesOf(rule).map((match) => ({ route, hostname, rule, ruleIndex, match, path: pathMatchOf(match) })),
  );
}

/** Where a regular expression ranks is left to the controller, so it is put ahead of every prefix that it could beat. */
function pathRank({ type }: PathMatch): number {
  return type === 'Exact' ? 2 : type === 'PathPrefix' ? 0 : 1;
}

function comparePrecedence(a: Contender, b: Contender): number {
  return compareMatches(a, b) || compareAge(a.route, b.route) || a.ruleIndex - b.ruleIndex;
}

/** Whether nothing but age decides between two routes. Not every gateway heeds that. */
export function isTie(a: Contender, b: Contender): boolean {
  return a.route !== b.route && compareMatches(a, b) === 0;
}

function compareMatches(a: Contender, b: Contender): number {
  return (
    specificity(b.hostname) - specificity(a.hostname) ||
    pathRank(b.path) - pathRank(a.path) ||
    trimSlash(b.path.value).length - trimSlash(a.path.value).length ||
    Number(b.match.method !== undefined) - Number(a.match.method !== undefined) ||
    (b.match.headers?.length ?? 0) - (a.match.headers?.length ?? 0) ||
    (b.match.queryParams?.length ?? 0) - (a.match.queryParams?.length ?? 0)
  );
}

/** A tenant's regular expression is never run: its dialect is the controller's, and it could take for ever. */
export function isDecidable({ type }: PathMatch): boolean {
  return type === 'Exact' || type === 'PathPrefix';
}

export function matchesPath({ type, value }: PathMatch, path: string): boolean {
  return type === 'Exact' ? path === value : type === 'PathPrefix' && hasPrefix(path, value);
}

/** Whether it is certain to match a GET that has no headers of note. */
export function matchesRequest({ match, path }: Contender, { pathname, searchParams }: URL): boolean {
  const { method = 'GET', headers = [], queryParams = [] } = match;
  return (
    matchesPath(path, pathname) &&
    method === 'GET' &&
    headers.length === 0 &&
    queryParams.every(({ type = 'Exact', name, value }) => type === 'Exact' && searchParams.get(name) === value)
  );
}

/** Whether it could match some request at or below `base`. */
export function overlaps(path: PathMatch, base: string): boolean {
  return !isDecidable(path) || hasPrefix(path.value, base) || matchesPath(path, base);
}
