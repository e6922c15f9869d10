import { RESOLUTION_FORMAT, type ResolutionJournal } from '@/lib/shared-paths/journal';
import { recordMeta } from '@/lib/state';
import { JobLock } from '../../cluster/jobs/lock';
import type { Manager } from '../../cluster/manager';
import { Records } from '../../cluster/records';

export const RESOLUTION_LOCK = { record: 'resolution-lock', version: '1' };

/** Stores the journals of unfinished resolutions, and lets one request at a time work on a path. */
export class ResolutionJournals extends Records<ResolutionJournal> {
  constructor({ service, fleet }: Manager) {
    super(service, RESOLUTION_FORMAT, fleet.exposureRecords);
  }

  /** It waits for the lock of a process that has died, and refuses while another one is at work. */
  async whileLocked<T>(clusterPath: string, user: string, work: (lock: JobLock) => Promise<T>): Promise<T> {
    const { name: id } = this.ref(clusterPath);
    const type = { journal: RESOLUTION_FORMAT, lock: recordMeta(RESOLUTION_LOCK, id), isTransient: true };
    const job = { id, kind: 'resolution', clusterPath, user, startedAt: new Date().toISOString() } as const;
    return (await JobLock.take(this.client, { ...type, busy: 'Conflict' }, job)).during(work);
  }
}
