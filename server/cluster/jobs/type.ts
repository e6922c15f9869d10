import { journalName, type JobJournal } from '@/lib/jobs/journal';
import type { ObjectMeta } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { ErrorCode } from '@/lib/problems/catalogue';
import { buildRecord, type StoredRecord } from '@/lib/state';
import type { KubeClient } from '../../kube/client';

/** What the engine needs to know of one type of long work. */
export interface JobType<J extends JobJournal = JobJournal> {
  /** Its name is the word for such a job in messages. */
  journal: StoredRecord<J>;
  /** The Lease that its driver holds. */
  lock: ObjectMeta;
  /** The code for finding the lock taken. */
  busy: ErrorCode;
  /** The code by which a step says that trying again will not help. */
  refused: ErrorCode;
  /** The phase after the last step forward. */
  finished: J['phase'];
}

/** Whoever does not hold the lock must give the resourceVersion that they read. */
export async function saveJournal<J extends JobJournal>(
  client: KubeClient,
  { journal: format }: JobType<J>,
  journal: J,
  resourceVersion?: string,
): Promise<void> {
  const { metadata, data } = buildRecord(format, journalName(format, journal.id), journal);
  await client.update(CONFIG_MAPS, { metadata: { ...metadata, resourceVersion }, data });
}
