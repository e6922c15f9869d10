import { AppError, isAppError } from '@/lib/errors';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { readBackup, writeBackup, type Backup } from '@/lib/migration/backup';
import {
  backupPrefix,
  JOURNAL_FORMAT,
  journalRef,
  MIGRATION_LOCK,
  newestFirst,
  readJournal,
  type BlobRef,
  type Journal,
} from '@/lib/migration/journal';
import { BACKUP_DELETED, isUnderWay } from '@/lib/migration/phase';
import type { Report } from '@/lib/migration/verify';
import { recordsOf } from '@/lib/state';
import type { JobType } from '../cluster/jobs/job';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { readBlob, writeBlob } from './blobs';
import { listAll } from './reads';
import type { ConfigMap } from '@/lib/kube/core';

export const MIGRATION: JobType<Journal> = {
  journal: JOURNAL_FORMAT,
  lock: MIGRATION_LOCK,
  busy: 'MigrationInProgress',
  refused: 'MigrationBlocked',
  finished: 'AwaitingOperator',
};

/** Newest first, with an error for each that cannot be read. Listing them passes over every claim, which `cached` saves. */
export async function readJournals(
  client: KubeClient,
  cached?: ConfigMap[],
): Promise<{ journals: Journal[]; faults: unknown[] }> {
  const [journals, faults]: [Journal[], unknown[]] = [[], []];
  for (const record of cached ?? (await listAll(client, CONFIG_MAPS, recordsOf(JOURNAL_FORMAT)))) {
    try {
      journals.push(readJournal(record));
    } catch (error) {
      faults.push(error);
    }
  }
  return { journals: journals.sort(newestFirst), faults };
}

/** Fails unless all can be read, since one that cannot may be halfway through anything. */
export async function listJournals(client: KubeClient): Promise<Journal[]> {
  const { journals, faults } = await readJournals(client);
  if (faults.length > 0) throw faults[0];
  return journals;
}

export async function loadJournal(client: KubeClient, id: string): Promise<Journal & { resourceVersion?: string }> {
  const record = await client.get(CONFIG_MAPS, journalRef(id));
  if (!record) throw new AppError('NotFound', `There is no migration ${id}.`);
  return { ...readJournal(record), resourceVersion: record.metadata.resourceVersion };
}

export function storeBackup(client: KubeClient, id: string, backup: Backup): Promise<BlobRef> {
  return writeBlob(client, backupPrefix(id), writeBackup(backup));
}

export async function loadBackupText(client: KubeClient, { id, backup, backupDeleted }: Journal): Promise<string> {
  if (backupDeleted) throw new AppError('NotFound', BACKUP_DELETED);
  if (!backup) throw new AppError('NotFound', `The migration ${id} has no backup, as it has changed nothing.`);
  return readBlob(client, backup);
}

export async function loadBackup(client: KubeClient, journal: Journal): Promise<Backup> {
  return readBackup(await loadBackupText(client, journal));
}

/** Undefined where there is none or it is damaged, for what must work even then. */
export function loadIntactBackup(client: KubeClient, journal: Journal): Promise<Backup | undefined> {
  return loadBackup(client, journal).catch((error: unknown) => {
    if (!isAppError(error, 'NotFound', 'Conflict', 'Invalid')) throw error;
    return undefined;
  });
}

export async function loadReport(client: KubeClient, { id, report }: Journal): Promise<Report> {
  if (!report) throw new AppError('NotFound', `The migration ${id} has not been verified yet.`);
  return JSON.parse(await readBlob(client, report)) as Report;
}

/** Halfway through one migration, the objects that another call depends on may exist only in its backup. */
export async function requireNoneUnderWay(client: KubeClient, except?: string, code = MIGRATION.busy): Promise<void> {
  const other = (await listJournals(client)).find((journal) => isUnderWay(journal) && journal.id !== except);
  if (other)
    throw new AppError(code, `The migration ${other.id} is unfinished. Resume it, roll it back or abandon it first.`);
}

/** Halfway through, the cluster may lack the CRDs. Whoever may not read the journals is told that there is none. */
export async function findUnderWay(client: KubeClient): Promise<Journal | undefined> {
  return (await listJournals(client).catch(ignoring(403)))?.find(isUnderWay);
}
