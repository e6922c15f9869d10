import { z } from 'zod';
import type { ObjectMeta } from '../kube/object';
import { jsonFormat } from '../state';
import type { ContentsJournal } from './journal';

const erasureSchema = z.object({
  controlPlane: z.object({ namespace: z.string().optional(), name: z.string(), uid: z.string() }),
  clusterPath: z.string(),
  /** The ids that the path had then. Some may be of an earlier control plane, whose data this one took up. */
  snapshots: z.array(z.string()),
  askedAt: z.iso.datetime(),
});

/** Says that a control plane's snapshots go once it has gone. It is written just before a delete, which may then fail. */
export type Erasure = z.infer<typeof erasureSchema>;

/** Its id is the control plane's UID. */
export const ERASURE_FORMAT = jsonFormat(
  { record: 'snapshot-erasure', version: '1', prefix: 'erasure' },
  'erasure',
  erasureSchema,
);

/** Well over the time that a delete may take to follow its record. */
const DELETE_FOLLOWS_MS = 60_000;

/**
 * What to do about an erasure, given whatever has its control plane's name now. If the delete did not follow, the
 * erasure lapses, so that a crash cannot leave it to catch a later delete that did not ask for it.
 */
export function erasureStep(erasure: Erasure, found: ObjectMeta | undefined, now: number): 'erase' | 'wait' | 'lapse' {
  if (found?.uid !== erasure.controlPlane.uid) return 'erase';
  const deletedAt = found.deletionTimestamp ? Date.parse(found.deletionTimestamp) : now;
  return deletedAt - Date.parse(erasure.askedAt) > DELETE_FOLLOWS_MS ? 'lapse' : 'wait';
}

/** A control plane that is brought back on the same path has another UID, so its new snapshots are not covered. */
export function isCoveredBy({ controlPlane, snapshots }: Erasure, { id, controlPlaneUid }: ContentsJournal): boolean {
  return controlPlaneUid === controlPlane.uid || snapshots.includes(id);
}
