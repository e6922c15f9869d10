import { journalName, markInterrupted, type JobJournal } from '@/lib/jobs/journal';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { ErrorCode } from '@/lib/problems/catalogue';
import { buildRecord, type StoredRecord } from '@/lib/state';
import type { KubeClient } from '../../kube/client';
import { isLocked, type LockType } from './lock';

export const PROCESS_STOPPED = 'The process that was running it was stopped.';

/** What the engine needs to know of one type of long work. */
export interface JobType<J extends JobJournal = JobJournal> extends LockType {
  journal: StoredRecord<J>;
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

/**
 * Loads a journal, and finds out whether its job has died. The journal of a killed process still says Running while
 * nobody holds its lock, and is returned as Interrupted. Nothing is written.
 */
export async function currentJournal<J extends JobJournal>(
  client: KubeClient,
  type: LockType,
  load: () => Promise<J>,
): Promise<{ journal: J; hasDied: boolean }> {
  const journal = await load();
  if (journal.phase !== 'Running' || (await isLocked(client, type))) return { journal, hasDied: false };
  // A run that has just ended gives up the lock too.
  if (JSON.stringify(await load()) !== JSON.stringify(journal)) return currentJournal(client, type, load);
  markInterrupted(journal);
  journal.error ??= PROCESS_STOPPED;
  return { journal, hasDied: true };
}
