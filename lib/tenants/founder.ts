import { z } from 'zod';
import type { ObjectMeta } from '../kube/object';
import { digest } from '../digest';
import type { StoredRecord } from '../state';
import { RESERVED_AT_ANNOTATION } from './kinds';
import { BUSY_LIMIT_MS, type Entry } from './tree';

const founderSchema = z.object({
  user: z.string(),
  organisation: z.string(),
  /** Its namespace carries this as an annotation, and keeps it through a restore. */
  reservedAt: z.string(),
  /** Set once the request has ended. */
  ended: z.literal('true').optional(),
  /** The classes that it was held to when it was deleted, with commas between. The user's next one is held to them too. */
  allowedClasses: z.string().optional(),
});

/** Who made which organisation by self-service. */
export type Founder = z.infer<typeof founderSchema>;

export const FOUNDER_FORMAT: StoredRecord<Founder> = {
  record: 'founder',
  version: '1',
  schema: founderSchema,
  encode: (founder) => founder,
};

export const founderId = (user: string): string => digest(user).slice(0, 40);

/** It counts for as long as it exists, whoever owns it by now, and while it may yet come into being or be restored. */
export function stillCounts(
  founder: Founder,
  namespace: ObjectMeta | undefined,
  entry: Entry | undefined,
  now: number,
): boolean {
  if (!founder.ended && now - Date.parse(founder.reservedAt) < BUSY_LIMIT_MS) return true;
  return namespace
    ? namespace.annotations?.[RESERVED_AT_ANNOTATION] === founder.reservedAt
    : Boolean(entry?.uid) || entry?.busySince === founder.reservedAt;
}

export const DEFAULT_SELF_SERVICE_QUOTA = 3;
