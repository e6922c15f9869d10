import { z } from 'zod';
import { cutTexts } from '../fit';
import { namedObject } from '../named-object';
import { eachOf } from '../schemas/replies';
import { describeItem } from './item';

/** A journal is a ConfigMap, so it names only so many of each. */
const MOST_LISTED = { skipped: 100, changes: 300, examples: 10, secrets: 100 };

const subjectShape = {
  type: z.string(),
  namespace: z.string().optional(),
  /** Unset where it is about the whole type. */
  name: z.string().optional(),
};
export type Item = z.infer<z.ZodObject<typeof subjectShape>>;

export const reportShape = {
  /** Saved, or for a restore chosen from the snapshot. */
  objects: z.number(),
  /** What could not be read, or was refused. `skippedCount` counts those beyond the first hundred too. */
  skipped: z.array(
    namedObject('SkippedItem', {
      ...subjectShape,
      /** For a restore it also says what to do. */
      reason: z.string(),
      /** The restore dealt with it, but the result is not what the snapshot holds. */
      differs: z.boolean().optional(),
    }),
  ),
  skippedCount: z.number(),
  /** What was skipped or adjusted by design, and so is no fault. */
  leftOut: z.array(namedObject('LeftOut', { reason: z.string(), count: z.number(), examples: z.array(z.string()) })),
};
export type Report = z.infer<z.ZodObject<typeof reportShape>>;

const CHANGE_ACTIONS = ['create', 'change', 'remove'] as const;

export const changesShape = {
  counts: eachOf([...CHANGE_ACTIONS, 'unchanged'], z.number()),
  /** Names alone, never contents. */
  changes: z.array(namedObject('RestoreChange', { ...subjectShape, action: z.enum(CHANGE_ACTIONS) })),
};
export type Changes = z.infer<z.ZodObject<typeof changesShape>>;

export const emptyReport = (): Report => ({ objects: 0, skipped: [], skippedCount: 0, leftOut: [] });
export const noChanges = (): Changes => ({ counts: { create: 0, change: 0, remove: 0, unchanged: 0 }, changes: [] });

const itemOf = ({ type, namespace, name }: Item): Item => ({ type, namespace, name });

export function addSkipped(report: Report, item: Item, reason: string, more?: { differs: true }): void {
  if (report.skippedCount++ < MOST_LISTED.skipped)
    report.skipped.push({ ...itemOf(item), reason: cutTexts(reason), ...more });
}

export function addLeftOut({ leftOut }: Report, item: Item, reason: string): void {
  const entry = leftOut.find((each) => each.reason === reason) ?? { reason, count: 0, examples: [] };
  if (entry.count++ === 0) leftOut.push(entry);
  // A restore finds the token Secrets that it cannot bring back among these.
  const most = item.type === 'secrets' ? MOST_LISTED.secrets : MOST_LISTED.examples;
  if (entry.examples.length < most) entry.examples.push(describeItem(item));
}

/** Each action has its own share of the list, so that thousands of creates hide no removal. */
export function addChange({ counts, changes }: Changes, item: Item, action: keyof Changes['counts']): void {
  if (counts[action]++ < MOST_LISTED.changes / CHANGE_ACTIONS.length && action !== 'unchanged')
    changes.push({ ...itemOf(item), action });
}
