import { isMap } from '../json';
import type { KubeObject } from '../kube/object';

/* Reading and comparing what a tenant wrote. It may have any shape and be nested thousands deep, so nothing here trusts either. */

/** Any object inside a control plane. */
export type Content = KubeObject & { status?: unknown } & Record<string, unknown>;

/** The keys that lead to a value, such as `['spec', 'replicas']`. */
export type Path = string[];

/** Below this depth, two values are compared whole. */
const DEEPEST_WALK = 100;

export const valueAt = (value: unknown, ...path: Path): unknown =>
  path.reduce((inner, key) => (isMap(inner) ? inner[key] : undefined), value);

export function textAt(value: unknown, ...path: Path): string | undefined {
  const found = valueAt(value, ...path);
  return typeof found === 'string' && found !== '' ? found : undefined;
}

export function listAt(value: unknown, ...path: Path): unknown[] {
  const found = valueAt(value, ...path);
  return Array.isArray(found) ? found : [];
}

/** A copy with another value at the path. Undefined removes it. */
export function withValue<T>(object: T, [key, ...rest]: Path, value: unknown): T {
  if (key === undefined) return value as T;
  if (!isMap(object) && value === undefined) return object;
  const map: Record<string, unknown> = isMap(object) ? object : {};
  return { ...map, [key]: withValue(map[key], rest, value) } as T;
}

/** A copy that has the values of `other` at these paths, and none where `other` has none. */
export const taking = <T>(object: T, other: unknown, paths: Path[]): T =>
  paths.reduce((result, path) => withValue(result, path, valueAt(other, ...path)), object);

/** Equal for equal values, whatever the order of their keys. It is not JSON. */
export function canonicalText(value: unknown): string {
  let text = '';
  for (const stack = [value]; stack.length > 0;) {
    const next = stack.pop();
    if (Array.isArray(next)) {
      text += `[${next.length},`;
      for (const each of next) stack.push(each);
    } else if (isMap(next)) {
      const keys = Object.keys(next).filter((key) => next[key] !== undefined);
      text += `{${keys.length},`;
      for (const key of keys.sort()) stack.push(next[key], key);
    } else {
      text += typeof next === 'string' ? `"${next.length},${next}` : `${String(next)},`;
    }
  }
  return text;
}

export interface Tolerance {
  /** A further field, or a further item in a list, is no difference. */
  additions?: boolean;
  /** A field of this name is not compared, wherever it is. */
  key?: string;
}

/** Where `actual` differs from `wanted`. A list counts as one value. */
export function differingPaths(wanted: unknown, actual: unknown, tolerance: Tolerance = {}): Path[] {
  function walk(ours: unknown, theirs: unknown, path: Path): Path[] {
    if (ours === theirs || (ours === undefined && tolerance.additions)) return [];
    if (path.length >= DEEPEST_WALK) return canonicalText(ours) === canonicalText(theirs) ? [] : [path];
    if (isMap(ours) && isMap(theirs))
      return [...new Set([...Object.keys(ours), ...Object.keys(theirs)])].flatMap((key) =>
        key === tolerance.key ? [] : walk(ours[key], theirs[key], [...path, key]),
      );
    if (!Array.isArray(ours) || !Array.isArray(theirs)) return [path];
    let found = 0;
    for (const item of theirs) if (found < ours.length && walk(ours[found], item, [...path, '']).length === 0) found++;
    return found === ours.length && (tolerance.additions || found === theirs.length) ? [] : [path];
  }
  return walk(wanted, actual, []);
}
