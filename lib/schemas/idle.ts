import { z } from 'zod';
import type { KubeObject } from '../kube/object';
import { jsonFormat } from '../state';
import { EXPIRY_ANNOTATION, GRACE_SECONDS, KEEP_ANNOTATION, keptUntilOf } from './lifetime';

/* How long a control plane has been idle, where its class limits that. Times are in milliseconds. */

const DAY_MS = GRACE_SECONDS * 1000;
const COARSEST_MS = 5 * 60_000;

const countSchema = z.object({
  /** The control plane's. Another one on the same path starts its own count. */
  uid: z.string(),
  /** The class's limit, in seconds. */
  maxIdle: z.number().positive(),
  /** Idleness counts from here: the last use, or the last time that use could have gone unseen. */
  activeAt: z.number(),
  /** It is owed a warning or a day of grace, which ends then. */
  notBefore: z.number(),
  /** The annotations that an extension writes, by which the next one is noticed. */
  extension: z.string(),
  isHeld: z.boolean(),
  /** Why use could go unseen just now. Nothing is counted meanwhile. */
  unseen: z.string().optional(),
});
export type IdleCount = z.infer<typeof countSchema>;

/** Its id is the cluster path. */
export const IDLE_FORMAT = jsonFormat(
  { record: 'idle-count', version: '1', remedy: 'Upgrade Planedeck, or delete it, which starts the count again.' },
  'count',
  countSchema,
);

const clockSchema = z.object({ since: z.number(), seenAt: z.number(), beatMs: z.number() });
/** Planedeck has been running, and able to store uses, from `since` until `seenAt`. */
export type IdleClock = z.infer<typeof clockSchema>;

export const CLOCK_FORMAT = jsonFormat(
  { record: 'idle-clock', version: '1', remedy: 'Upgrade Planedeck, or delete it, which starts every count again.' },
  'clock',
  clockSchema,
);

/** A use is stored again only once the last is this old. */
export const precisionOf = (maxIdle: number): number => Math.min(COARSEST_MS, maxIdle * 100);

export const beatOf = (shortestMaxIdle: number): number => Math.max(1_000, Math.min(30_000, shortestMaxIdle * 100));

/** A change of leader misses a beat or two, while the other replicas go on storing uses. */
export const isTicking = (clock: IdleClock | undefined, now: number): boolean =>
  clock !== undefined && now - clock.seenAt <= 3 * clock.beatMs;

export function afterBeat(clock: IdleClock | undefined, beatMs: number, now: number): IdleClock {
  return { since: clock && isTicking(clock, now) ? clock.since : now, seenAt: now, beatMs };
}

export function extensionOf({ metadata: { annotations = {} } }: KubeObject): string {
  return [EXPIRY_ANNOTATION, KEEP_ANNOTATION].map((key) => annotations[key]?.slice(0, 40) ?? '').join(' ');
}

/** How long after a use there is no warning. Under a limit of a day or less, every moment is in the last day. */
const quietMs = (maxIdle: number): number => (maxIdle * 1000 > DAY_MS ? maxIdle * 1000 - DAY_MS : maxIdle * 500);

/** The earliest expiry of a control plane that comes under a limit now, which leaves a whole day of warning. */
export const firstIdleExpiry = (maxIdle: number, now: number): number => now + quietMs(maxIdle) + DAY_MS;

export interface IdleFacts extends Pick<IdleCount, 'uid' | 'maxIdle' | 'extension' | 'isHeld' | 'unseen'> {
  /** It has just been created under this limit, so its creator's plan showed it. */
  isNew: boolean;
}

/** The count as it should be stored. Whatever is in doubt starts it again. */
export function nextCount(stored: IdleCount | undefined, { isNew, ...facts }: IdleFacts, now: number): IdleCount {
  if (stored?.uid !== facts.uid || facts.maxIdle < stored.maxIdle)
    return { ...facts, activeAt: now, notBefore: isNew && !stored ? 0 : firstIdleExpiry(facts.maxIdle, now) };
  const restarts = stored.extension !== facts.extension || (stored.unseen !== undefined && !facts.unseen);
  const isReleased = stored.isHeld && !facts.isHeld;
  const next = { ...facts, activeAt: restarts ? now : stored.activeAt, notBefore: stored.notBefore };
  // A held expiry was not announced, so its warning is still owed.
  return isReleased ? { ...next, notBefore: Math.max(next.notBefore, now + DAY_MS) } : next;
}

export interface IdleExpiry {
  at: number;
  warnsFrom: number;
  /** In seconds. */
  maxIdle: number;
}

/** An extension that the leader has yet to note counts from `now`. */
export function idleExpiryOf(object: KubeObject, count: IdleCount | undefined, now: number): IdleExpiry | undefined {
  if (!count || count.unseen) return undefined;
  const { maxIdle } = count;
  const activeAt = count.extension === extensionOf(object) ? count.activeAt : now;
  // A use may have come up to the precision after `activeAt`.
  const ends = [activeAt + maxIdle * 1000 + precisionOf(maxIdle), count.notBefore, keptUntilOf(object) || 0];
  const at = Math.ceil(Math.max(...ends) / 1000) * 1000;
  return { at, warnsFrom: Math.max(at - DAY_MS, activeAt + quietMs(maxIdle)), maxIdle };
}
