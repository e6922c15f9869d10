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
