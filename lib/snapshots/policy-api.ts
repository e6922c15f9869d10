import { z } from 'zod';
import { namedObject } from '../named-object';
import { LEAST_CHARGE } from './size';

export const snapshotUsageSchema = namedObject('SnapshotUsage', {
  /** By the whole organisation, with its projects. Each snapshot counts as at least 1 MiB. */
  usedBytes: z.number(),
  /** By this namespace alone. */
  ownBytes: z.number(),
  limitBytes: z.number(),
  /** The limit of an organisation that has none of its own. */
  usualLimitBytes: z.number(),
  /** It is left out where the caller may not see it. */
  organisation: z.string().optional(),
});
export type SnapshotUsage = z.infer<typeof snapshotUsageSchema>;

export const snapshotLimitRequest = z.strictObject({
  /** Null goes back to the usual limit. */
  bytes: z.int().min(LEAST_CHARGE).nullable(),
});
