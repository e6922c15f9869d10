import { z } from 'zod';
import type { UsageLimits } from '../schemas/class-limits';
import { jsonFormat } from '../state';
import { sumOf, type Amount } from './cost';

/* How much room a control plane has left: its limit, less its last measurement, less what was written since. */

/** A measurement is taken to include a write that was admitted this long before it began. */
export const SETTLE_MS = 2_000;
/** A replica may admit this part of a limit before it has to tell the others. */
const UNTOLD_SHARE = 0.01;
/** Until a control plane has been measured, it is taken to be this full. */
const UNMEASURED_SHARE = 0.9;
const MAX_ENTRIES = 60;

const datedSchema = z.object({ objects: z.number(), bytes: z.number(), at: z.number() });
export type Dated = z.infer<typeof datedSchema>;

const roomSchema = z.object({
  /** The measurement that `writes` add to. A replica whose own is older counts from this one. */
  base: datedSchema.optional(),
  writes: z.array(datedSchema),
  /** What each busy replica lets through, in requests a second. */
  rates: z.array(z.object({ replica: z.string(), rate: z.number(), at: z.number() })),
});

/** What the replicas have told each other of one cluster path. Times are in milliseconds. */
export type Room = z.infer<typeof roomSchema>;
export const EMPTY_ROOM: Room = { writes: [], rates: [] };

export const ROOM_FORMAT = jsonFormat(
  { record: 'room', version: '1', remedy: 'Upgrade Planedeck, or have a platform admin delete it.' },
  'room',
  roomSchema,
);

export const unmeasured = (writes: Dated[], base: Dated | undefined): Dated[] =>
  base ? writes.filter(({ at }) => at + SETTLE_MS > base.at) : writes;

/** Joins the writes of one second, and the oldest if there are many. A joined entry has the later time. */
export function withWrites(writes: Dated[], added: Dated[]): Dated[] {
  const all = [...writes, ...added].sort((a, b) => a.at - b.at);
  const joined: Dated[] = [];
  for (const [index, each] of all.entries()) {
    const last = joined.at(-1);
    const joins =
      last && (all.length - index >= MAX_ENTRIES || Math.floor(last.at / 1e3) === Math.floor(each.at / 1e3));
    if (joins) joined[joined.length - 1] = { ...sumOf([last, each]), at: each.at };
    else joined.push(each);
  }
  return joined;
}

/** The room as it stands after a measurement, unless it already counts from a later one. */
export function measuredRoom(room: Room, measured: Dated | undefined): Room {
  const base = measured && measured.at > (room.base?.at ?? -Infinity) ? measured : room.base;
  return { ...room, base, writes: unmeasured(room.writes, base) };
}

export const DIMENSIONS = [
  ['bytes', 'maxBytes'],
  ['objects', 'maxObjects'],
] as const;

export interface Shortage {
  of: keyof Amount;
  limit: number;
  /** Undefined before the first measurement. */
  measured?: number;
  /** It would not fit even if the writes since the measurement turned out to have added nothing. */
  isCertain: boolean;
}

/** Why `cost` does not fit, if it does not. `untold` are this replica's writes that are not in the record yet. */
export function shortageOf(limits: UsageLimits, room: Room, untold: Dated[], cost: Amount): Shortage | undefined {
  const since = sumOf([...room.writes, ...unmeasured(untold, room.base)]);
  const found = DIMENSIONS.flatMap(([of, name]) => {
    const [limit, measured] = [limits[name], room.base?.[of]];
    if (limit === undefined || cost[of] === 0) return [];
    // Nothing fits a limit that is NaN.
    const fits = (used: number): boolean => used + cost[of] <= limit;
    if (fits((measured ?? Math.floor(limit * UNMEASURED_SHARE)) + since[of])) return [];
    return { of, limit, measured, isCertain: !fits(measured ?? 0) };
  });
  return found.find(({ isCertain }) => isCertain) ?? found[0];
}

export const mayStayUntold = (limits: UsageLimits, untold: Amount): boolean =>
  DIMENSIONS.every(([of, name]) => untold[of] <= (limits[name] ?? Infinity) * UNTOLD_SHARE);
