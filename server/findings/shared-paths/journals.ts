import { resolutionRef } from '@/lib/claims/exposure';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { RESOLUTION_FORMAT, type ResolutionJournal } from '@/lib/shared-paths/journal';
import { readRecord, recordMeta, unreadableRecord } from '@/lib/state';
import { JobLock } from '../../cluster/jobs/lock';
import type { Manager } from '../../cluster/manager';
import { Records } from '../../cluster/records';
import { untilCached } from '../../cluster/seen';

export const RESOLUTION_LOCK = { record: 'resolution-lock', version: '1' };

/** Stores the journals of unfinished resolutions, and lets one request at a time work on a path. */
export class ResolutionJournals {
  constructor(private readonly manager: Manager) {}

  async read(path: string): Promise<ResolutionJournal | undefined> {
    const record = await this.manager.service.get(CONFIG_MAPS, resolutionRef(path));
    const journal = record && readRecord(RESOLUTION_FORMAT, record);
    if (record && !journal) throw unreadableRecord(record.metadata);
    return journal;
  }

  async save(path: string, journal: ResolutionJournal): Promise<void> {
    await new Records(this.manager.service, RESOLUTION_FORMAT).change(path, () => journal);
  }

  async remove(path: string): Promise<void> {
    const { service, fleet } = this.manager;
    await service.delete(CONFIG_MAPS, resolutionRef(path));
    await untilCached(fleet.exposureRecords, () => !fleet.exposureRecords.get(resolutionRef(path)));
  }

  /** It waits for the lock of a process that has died, and refuses while another one is at work. */
  async whileLocked<T>(clusterPath: string, user: string, work: (lock: JobLock) => Promise<T>): Promise<T> {
    const { name: id } = resolutionRef(clusterPath);
    const type = { journal: RESOLUTION_FORMAT, lock: recordMeta(RESOLUTION_LOCK, id), isTransient: true };
    const job = { id, kind: 'resolution', clusterPath, user, startedAt: new Date().toISOString() } as const;
    return (await JobLock.take(this.manager.service, { ...type, busy: 'Conflict' }, job)).during(work);
  }
}
