import { AppError } from './errors';
import { count } from './numbers';

/** A map or a list. */
export const isTree = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;
export const isMap = (value: unknown): value is Record<string, unknown> => isTree(value) && !Array.isArray(value);

/** JSON with every map's keys in order, so that equal values give equal text. */
export function sortedJson(value: unknown): string {
  return JSON.stringify(value, (_, inner: unknown) =>
    isMap(inner) ? Object.fromEntries(Object.entries(inner).sort(([a], [b]) => (a < b ? -1 : 1))) : inner,
  );
}

/** Of anything that a user sends. Kubernetes' own objects are about ten deep. */
export const MAX_DEPTH = 64;

export interface Shape {
  values?: number;
  depth?: number;
}

/** Which limit a value is past, if any. It does not recurse, so no nesting can overflow the stack. */
export function excessOf(value: unknown, { values = Infinity, depth = Infinity }: Shape): keyof Shape | undefined {
  let level = [value];
  for (let levels = 0, seen = 0; level.length > 0; levels++) {
    seen += level.length;
    if (seen > values) return 'values';
    if (levels > depth) return 'depth';
    level = level.flatMap((each) => (isTree(each) ? Object.values(each) : []));
  }
  return undefined;
}

export function requireWithin(value: unknown, shape: Shape, subject: string, advice = ''): void {
  const excess = excessOf(value, shape);
  const fault =
    excess === 'depth'
      ? `is nested more than ${shape.depth} levels deep`
      : `has over ${count(shape.values ?? 0)} values`;
  if (excess) throw new AppError('TooLarge', `${subject} ${fault}.${advice && ` ${advice}`}`);
}
