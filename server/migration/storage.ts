import { createHash } from 'node:crypto';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { z } from 'zod';
import { AppError, isAppError } from '@/lib/errors';
import type { ConfigMap } from '@/lib/kube/core';
import { compareText } from '@/lib/kube/object';
import { CONFIG_MAPS, SECRETS } from '@/lib/kube/resources';
import { readBackup, writeBackup, type Backup } from '@/lib/migration/backup';
import {
  JOURNAL_FORMAT,
  journalRef,
  MIGRATION_LOCK,
  readJournal,
  type BlobRef,
  type Journal,
} from '@/lib/migration/journal';
import { BACKUP_DELETED, isUnderWay } from '@/lib/migration/phase';
import type { Report } from '@/lib/migration/verify';
import { buildRecord, readRecord, recordsOf, STATE_NAMESPACE, type StoredRecord } from '@/lib/state';
import type { JobType } from '../cluster/jobs/job';
import { secretBytes, secretData } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { listAll } from './reads';

export const MIGRATION: JobType<Journal> = {
  journal: JOURNAL_FORMAT,
  lock: MIGRATION_LOCK,
  busy: 'MigrationInProgress',
  refused: 'MigrationBlocked',
  finished: 'AwaitingOperator',
};

function newestFirst(a: Journal, b: Journal): number {
  return compareText(b.history[0]?.at ?? '', a.history[0]?.at ?? '');
}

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

/** How the names of the Secrets that hold a migration's backup begin. */
export function backupPrefix(id: string): string {
  return `${journalRef(id).name}-backup`;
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

const FORMAT: StoredRecord<{ chunk: Buffer }> = {
  record: 'migration-chunk',
  version: '1',
  schema: z.object({ chunk: secretBytes }),
  encode: secretData,
};
/** Well under the 1 MiB that an object may hold. */
const CHUNK_BYTES = 512 * 1024;

const sha256Of = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex');

/**
 * Stores text of any size, in Secrets because a backup holds kubeconfigs. Their names come from the content, so a
 * write that is cut short can never damage what a journal already points at.
 */
export async function writeBlob(client: KubeClient, purpose: string, text: string): Promise<BlobRef> {
  const packed = await promisify(gzip)(text);
  const sha256 = sha256Of(packed);
  const ref = { name: `${purpose}-${sha256.slice(0, 10)}`, chunks: Math.ceil(packed.length / CHUNK_BYTES), sha256 };
  for (let index = 0; index < ref.chunks; index++) {
    const chunk = packed.subarray(index * CHUNK_BYTES, (index + 1) * CHUNK_BYTES);
    await client.apply(SECRETS, buildRecord(FORMAT, `${ref.name}-${index}`, { chunk }));
  }
  return ref;
}

/** Deletes all that was stored for `purpose`, with the chunks of any write that was cut short. */
export async function deleteBlobs(client: KubeClient, purpose: string): Promise<void> {
  for (const { metadata } of (await client.list(SECRETS, { ...recordsOf(FORMAT), metadataOnly: true })).items) {
    if (metadata.name.startsWith(`${purpose}-`)) await client.delete(SECRETS, metadata);
  }
}

export async function readBlob(client: KubeClient, { name, chunks, sha256 }: BlobRef): Promise<string> {
  const damaged = (what: string): AppError =>
    new AppError('Conflict', `${what} in ${STATE_NAMESPACE}. Restore from a downloaded backup.`);
  const parts: Buffer[] = [];
  for (let index = 0; index < chunks; index++) {
    const secret = await client.get(SECRETS, { namespace: STATE_NAMESPACE, name: `${name}-${index}` });
    const content = secret && readRecord(FORMAT, secret);
    if (!content) throw damaged(`The Secret ${name}-${index} is missing`);
    parts.push(content.chunk);
  }
  const packed = Buffer.concat(parts);
  if (sha256Of(packed) !== sha256) throw damaged(`The Secrets ${name}-* were altered`);
  return (await promisify(gunzip)(packed)).toString();
}
