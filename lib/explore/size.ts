import { AppError } from '../errors';

const MAX_VALUES = 30_000;
const MAX_DEPTH = 100;

/** Writing YAML holds up every other request, and a tenant chooses the object's shape. */
export function requirePrintable(object: object): void {
  let level: unknown[] = [object];
  for (let depth = 0, values = 0; level.length > 0; depth++) {
    values += level.length;
    if (values > MAX_VALUES || depth > MAX_DEPTH) {
      const limits = `${MAX_VALUES.toLocaleString('en')} values or ${MAX_DEPTH} levels`;
      throw new AppError('TooLarge', `This object has over ${limits}. Read it with kubectl.`);
    }
    level = level.flatMap((value) => (typeof value === 'object' && value ? (Object.values(value) as unknown[]) : []));
  }
}
