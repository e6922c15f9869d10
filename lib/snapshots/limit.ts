import { isPlatformSource } from '../fleet/schedules';
import type { SnapshotJournal } from './journal';
import { formatSize, LEAST_CHARGE } from './size';

/** What a file of this size counts for against an organisation's limit. */
export const chargeFor = (bytes: number): number => Math.max(bytes, LEAST_CHARGE);

export interface Use {
  all: number;
  /** The part that a class or a ClusterBlueprint asked for. */
  required: number;
}

type Counted = Pick<SnapshotJournal, 'scheduledFor'> & { file?: { bytes: number } };

const isForPlatform = ({ scheduledFor = [] }: Counted): boolean => scheduledFor.some(isPlatformSource);

export function useOf(snapshots: Counted[]): Use {
  const use = { all: 0, required: 0 };
  for (const snapshot of snapshots) {
    const charge = snapshot.file ? chargeFor(snapshot.file.bytes) : 0;
    use.all += charge;
    if (isForPlatform(snapshot)) use.required += charge;
  }
  return use;
}

/**
 * How large a snapshot may become. A scheduled one may also use the room of those that it `replaces`, so a full
 * schedule goes on at the limit. One that the platform requires is weighed only against others of its kind, or a tenant
 * could stop the schedule by filling their share.
 */
export function allowanceFor(snapshot: Counted, limit: number, used: Use, replaces: Counted[] = []): number {
  const pool = isForPlatform(snapshot) ? 'required' : 'all';
  return Math.max(0, limit - used[pool]) + useOf(replaces)[pool];
}

export const NO_ROOM = 'The organisation has no room for this snapshot';

export function noRoomMessage(limit: number): string {
  return `${NO_ROOM} within its limit of ${formatSize(limit)}. Delete snapshots, including those under Recently deleted, or ask a platform admin to raise the limit.`;
}
