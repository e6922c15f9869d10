import { z } from 'zod';
import { compareText } from '../kube/object';
import { PARTS, type Part, type SavedState } from './state';

/* An installation's head names the pieces of its saved state. It is written last, so a state is whole or absent. */

export const RECOVERY_PREFIX = '_recovery/';
export const headKey = (installation: string): string => `${RECOVERY_PREFIX}${installation}/head`;
export const piecesPrefix = (installation: string): string => `${RECOVERY_PREFIX}${installation}/pieces/`;

const versionSchema = z.object({
  savedAt: z.string(),
  spread: z.number(),
  pieces: z.array(z.string()),
  counts: z.record(z.string(), z.number()),
});
export type Version = z.infer<typeof versionSchema>;

export const originSchema = z.object({
  installation: z.string(),
  /** When the recovery from it began. What it did later, as the original does during a drill, is not this one's past. */
  until: z.string(),
  /** The id of its state, while the recovery has not been through all of that. */
  unfinished: z.string().optional(),
});
export type Origin = z.infer<typeof originSchema>;

export const HEAD_FORMAT = { format: 'planedeck-state', version: 1 } as const;

export const headSchema = z.object({
  format: z.literal(HEAD_FORMAT.format),
  version: z.literal(HEAD_FORMAT.version),
  /** The management cluster's address, by which a person tells installations apart. */
  cluster: z.string(),
  latest: versionSchema,
  /** The state before things began to disappear. `lostAt` is when the last of them did. */
  before: versionSchema.extend({ lostAt: z.string() }).optional(),
  /** The installations that this one was recovered from, directly or not. */
  origins: z.array(originSchema),
});
export type Head = z.infer<typeof headSchema>;

export function countsOf(state: SavedState): Version['counts'] {
  return Object.fromEntries(PARTS.map((part) => [part, state[part].length]));
}

const countIn = ({ counts }: Version, part: Part): number => counts[part] ?? 0;
const isEmpty = (version: Version): boolean => countIn(version, 'tenants') + countIn(version, 'controlPlanes') === 0;
const shrinks = (from: Version, to: Version): boolean => PARTS.some((part) => countIn(to, part) < countIn(from, part));

const FEWEST_IN_A_GREAT_LOSS = 3;
/** Losses that follow one another within this time are one run. */
const RUN_MS = 15 * 60_000;
const GREAT_LOSS_KEPT_MS = 86_400_000;

/** The whole fleet has gone, or more than half of one kind of thing. */
function isGreatLoss(from: Version, to: Version): boolean {
  const isHalved = (part: Part): boolean => {
    const lost = countIn(from, part) - countIn(to, part);
    return lost >= FEWEST_IN_A_GREAT_LOSS && lost > countIn(to, part);
  };
  return (isEmpty(to) && !isEmpty(from)) || PARTS.some(isHalved);
}

/** A wipe arrives as many small deletions, so the state from before the first of them is kept beside the latest. */
export function keptBefore(head: Head | undefined, next: Version): Head['before'] {
  if (!head) return undefined;
  const { latest, before } = head;
  const age = Date.parse(next.savedAt) - Date.parse(before?.lostAt ?? '');
  const lasts = before && shrinks(before, latest) && age < (isGreatLoss(before, latest) ? GREAT_LOSS_KEPT_MS : RUN_MS);
  if (!shrinks(latest, next)) return lasts ? before : undefined;
  if (!lasts) return { ...latest, lostAt: next.savedAt };
  // Later deletions, as of one control plane a day, must not keep an old state for ever.
  return age < RUN_MS ? { ...before, lostAt: next.savedAt } : before;
}

/** One state that can be recovered. */
export interface Source {
  id: string;
  installation: string;
  head: Head;
  version: Version;
  /** By installation, until when its snapshots are this state's. */
  kin: Map<string, string>;
  /** Why it is not a likely choice, if it is not. */
  passedOver?: string;
  remark?: string;
}

/** What the choice of a snapshot needs to know of it. */
export interface Candidate {
  id: string;
  takenAt: string;
  installation?: string;
  isComplete?: boolean;
  purpose?: string;
}

const FOR_EVER = '9999';

/** The store lists each snapshot once, and may list the copy that another recovery from the same original has made. */
function kinOf(installation: string, heads: Map<string, Head>): Source['kin'] {
  const line = [{ installation, until: FOR_EVER }, ...(heads.get(installation)?.origins ?? [])];
  const copiers = [...heads].flatMap(([other, { origins }]) =>
    origins.flatMap((origin) =>
      line
        .filter((each) => each.installation === origin.installation)
        .map(({ until }) => ({ installation: other, until: until < origin.until ? until : origin.until })),
    ),
  );
  const all = [...line, ...copiers].sort((a, b) => compareText(a.until, b.until));
  return new Map(all.map((each) => [each.installation, each.until]));
}

/** The states of other installations, the newest first. */
export function sourcesIn(heads: Map<string, Head>, snapshots: Candidate[]): Source[] {
  const lastSnapshot = new Map<string | undefined, string>();
  for (const { installation, takenAt } of snapshots)
    if (takenAt > (lastSnapshot.get(installation) ?? '')) lastSnapshot.set(installation, takenAt);
  const hasFleet = [...heads.values()].some(({ latest, before }) => !isEmpty(before ?? latest) || !isEmpty(latest));

  const sources = [...heads].flatMap(([installation, head]): Source[] => {
    const { latest, before } = head;
    const activeAt = [latest.savedAt, lastSnapshot.get(installation) ?? ''].sort()[1] ?? '';
    const [heir] =
      [...heads].find(([, { origins }]) =>
        origins.some((origin) => origin.installation === installation && activeAt <= origin.until),
      ) ?? [];
    const replaced = heir && `The installation ${heir} was recovered from it, and it has saved nothing since.`;
    const isHollow = hasFleet && isEmpty(latest) && !head.origins.some(({ unfinished }) => unfinished);
    const hollow = isHollow ? 'It has no tenants and no control planes.' : undefined;
    const kin = kinOf(installation, heads);
    const own = { id: installation, installation, head, kin, version: latest, passedOver: replaced ?? hollow };
    if (!before || !shrinks(before, latest)) return [own];
    const earlier = { id: `${installation}-before`, installation, head, kin, version: before };
    if (!isGreatLoss(before, latest))
      return [own, { ...earlier, passedOver: replaced ?? 'It is the state from before the last few deletions.' }];
    return [
      { ...own, remark: 'Much was deleted shortly before this was saved.' },
      { ...earlier, passedOver: replaced, remark: 'It is the state from before much was deleted.' },
    ];
  });
  return sources.sort((a, b) => compareText(b.version.savedAt, a.version.savedAt));
}

/** The state to recover if the admin names none. Planedeck does not guess between two that are both likely. */
export function usualSource(sources: Source[]): Source | undefined {
  const likely = sources.filter(({ passedOver }) => !passedOver);
  return likely.length === 1 ? likely[0] : undefined;
}

/** Two installations that share a store can each have a control plane on the same path, so the path is not enough. */
export function isOfSource({ installation = '', takenAt }: Candidate, { kin }: Source): boolean {
  return takenAt <= (kin.get(installation) ?? '');
}

/** The latest complete one, or else the latest. One from before a restore holds what its owner wanted to be rid of. */
export function bestSnapshot<T extends Candidate>(snapshots: T[]): T | undefined {
  const rankOf = ({ isComplete, purpose }: T): number => (purpose === 'undo' ? 2 : 0) + (isComplete ? 0 : 1);
  return snapshots.toSorted((a, b) => rankOf(a) - rankOf(b) || compareText(b.takenAt, a.takenAt))[0];
}
