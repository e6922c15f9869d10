import { parseCount } from '../kube/quota';

const UNITS = ['bytes', 'KiB', 'MiB', 'GiB', 'TiB'];

/** A Kubernetes quantity in bytes. It is undefined for anything else, and for less than 1Mi, which no snapshot fits in. */
export function parseSize(text: string): number | undefined {
  const bytes = /^\d+(\.\d+)?(k|[MGT]|[KMGT]i)?$/.test(text.trim()) ? Math.floor(parseCount(text.trim())) : 0;
  return bytes >= LEAST_CHARGE && Number.isSafeInteger(bytes) ? bytes : undefined;
}

export const SIZE_RULE = 'It must be a size of at least 1Mi, such as 500Mi or 100Gi.';

/** Each snapshot also has a record in the management cluster, so small ones must not be free. */
export const LEAST_CHARGE = 2 ** 20;

export const DEFAULT_SNAPSHOT_LIMIT = 20 * 2 ** 30;

export function formatSize(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 2 ** (10 * power)).toFixed(1))} ${UNITS[power]}`;
}
