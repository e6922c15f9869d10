import { z } from 'zod';
import { jsonFormat } from '../state';
import { DAYS_PATTERN } from './days';

/** The name of the line that sums a namespace's older deleted control planes. No control plane can have it. */
export const OTHERS = '';

/** Every control plane that has had one name in one namespace. */
const lineSchema = z.object({
  name: z.string(),
  /** It exists, and its time from here on is not in `days` yet. So hours that pass need no write. */
  runningSince: z.number().optional(),
  /** Its time up to here is in `days`. That is why several replicas can report the same deletion. */
  endedAt: z.number().optional(),
  countedAt: z.number().optional(),
  first: z.number().int(),
  days: z.string().regex(DAYS_PATTERN),
});
export type Line = z.infer<typeof lineSchema>;

const accountSchema = z.object({
  /** Both are empty for cluster-scoped control planes. By the UID, a later namespace of this name inherits nothing. */
  namespace: z.string(),
  uid: z.string(),
  /** The last that it had, for when the tenant has gone. */
  costCentre: z.string().optional(),
  lines: z.array(lineSchema),
});
export type Account = z.infer<typeof accountSchema>;
export type AccountRef = Pick<Account, 'namespace' | 'uid'>;

export const accountKey = ({ namespace, uid }: AccountRef): string => `${namespace}/${uid}`;

/** Its name, like the clock's, has a dot. So it cannot be that of the `usage` record of some cluster path. */
export const SHARD_FORMAT = jsonFormat(
  { record: 'usage-history', version: '1', prefix: 'usage.history' },
  'accounts',
  z.array(accountSchema),
);

const clockSchema = z.object({
  /** When the history began. */
  since: z.number(),
  /** When the leader last compared it with the fleet. */
  seenAt: z.number(),
});
export type Clock = z.infer<typeof clockSchema>;

export const CLOCK_FORMAT = jsonFormat(
  { record: 'usage-clock', version: '1', prefix: 'usage.clock' },
  'clock',
  clockSchema,
);

/* These numbers and the hash are part of the format. A namespace's lines fall into a few shards, and no others. */
const SHARDS = 128;
const SHARDS_OF_ONE = 16;

/** FNV-1a. */
function hash(text: string): number {
  let value = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) value = Math.imul(value ^ text.charCodeAt(at), 0x01000193);
  return value >>> 8;
}

const shardAt = (namespace: string, step: number): string => String((hash(namespace) + step) % SHARDS);

/** By the namespace's name and not its UID, so that a relink moves nothing between records. */
export const shardOf = (namespace: string, name: string): string =>
  // Before a migration the whole fleet has the one empty namespace.
  shardAt(namespace, hash(name) % (namespace ? SHARDS_OF_ONE : SHARDS));

export const shardsOf = (namespace: string): string[] =>
  Array.from({ length: namespace ? SHARDS_OF_ONE : SHARDS }, (_, step) => shardAt(namespace, step));
