import { isAppError } from '@/lib/errors';
import { addHistory } from '@/lib/jobs/journal';
import { NAMESPACES } from '@/lib/kube/resources';
import { leftovers, type Leftover } from '@/lib/migration/cleanup';
import { backupPrefix } from '@/lib/migration/journal';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import { listSome } from '@/lib/text';
import { JobLock } from '../cluster/jobs/lock';
import { saveJournal } from '../cluster/jobs/type';
import { deleteBlobs } from './blobs';
import { refusal } from './errors';
import { listJournals, loadBackup, loadJournal, MIGRATION } from './journals';
import { listAll, readTenantObjects } from './reads';
import type { Admin } from './run';
import { statusOf } from './status';
import { readPrefix } from './survey';

export async function findLeftovers({ client, naming }: Admin, id: string): Promise<Leftover[]> {
  const status = await statusOf(client, id, { record: false });
  if (isUnfinished(status)) throw refusal(`The migration is ${status.phase}, so its old namespaces are still needed.`);
  if (!status.hasBackup) return [];
  const { from, to } = await loadBackup(client, await loadJournal(client, id));
  return leftovers(
    status.direction === 'forward' ? from : to,
    await readTenantObjects(client),
    await listAll(client, NAMESPACES, { metadataOnly: true }),
    naming.prefix ?? (await readPrefix(client)),
  );
}

/** Deletes the named namespaces, if every one of them is still a leftover that nothing refers to. */
export function cleanUp(admin: Admin, id: string, names: string[]): Promise<void> {
  return whileNoneRuns(admin, async () => {
    const unused = new Set(await unusedNamespaces(admin, id));
    const needed = names.filter((name) => !unused.has(name));
    if (needed.length > 0) throw refusal(`Not an unused management namespace of this migration: ${listSome(needed)}.`);
    for (const [index, name] of names.entries()) {
      await admin.client.delete(NAMESPACES, { name });
      if (index === 0) admin.record({ action: `removed what the migration ${id} left behind` });
    }
  });
}

/** Deletes a finished migration's backup, which holds credentials and takes room in the operator's cache. */
export function deleteBackup(admin: Admin, id: string): Promise<void> {
  const { client } = admin;
  return whileNoneRuns(admin, async () => {
    const { phase } = await statusOf(client, id, { record: true });
    if (isUnfinished({ phase })) throw refusal(`The migration is ${phase}, so its backup is still needed.`);
    const unused = await unusedNamespaces(admin, id).catch((error: unknown) => {
      // A damaged backup names no namespace, and must still have a way to go.
      if (isAppError(error, 'Conflict')) return [];
      throw error;
    });
    if (unused.length > 0) {
      throw refusal(
        `Delete its unused management namespaces first, as only the backup lists them: ${listSome(unused)}.`,
      );
    }

    // The journal first, so that it never points at half a backup. A second call removes what a first one left.
    const journal = await loadJournal(client, id);
    if (journal.backup) {
      addHistory(journal, admin, 'deleted the backup');
      await saveJournal(
        client,
        MIGRATION,
        { ...journal, backup: undefined, backupDeleted: true },
        journal.resourceVersion,
      );
      admin.record({ action: `deleted the backup of the migration ${id}` });
    }
    await deleteBlobs(client, backupPrefix(id));
  });
}

async function unusedNamespaces(admin: Admin, id: string): Promise<string[]> {
  return (await findLeftovers(admin, id)).flatMap(({ name, keptBecause }) => (keptBecause ? [] : name));
}

async function whileNoneRuns({ client }: Admin, work: () => Promise<void>): Promise<void> {
  const lock = await JobLock.take(client, MIGRATION);
  try {
    // Halfway through another migration, the objects that refer to a namespace may exist only in its backup.
    const other = (await listJournals(client)).find(isUnderWay);
    if (other) throw refusal(`The migration ${other.id} is unfinished.`);
    await work();
  } finally {
    await lock.release();
  }
}
