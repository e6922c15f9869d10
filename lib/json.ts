/** A map or a list. */
export const isTree = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
export const isMap = (value: unknown): value is Record<string, unknown> => isTree(value) && !Array.isArray(value);

/** JSON with every map's keys in order, so that equal values give equal text. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isMap(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}
