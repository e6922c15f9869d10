import type { RouteMatch, RouteRule } from './kinds';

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
