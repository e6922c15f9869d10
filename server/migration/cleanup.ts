import { NAMESPACES } from '@/lib/kube/resources';
import { leftovers, type Leftover } from '@/lib/migration/cleanup';
import { listSome } from '@/lib/migration/issue';
import { isUnderWay, isUnfinished } from '@/lib/migration/journal';
import { refusal } from './errors';
import { listJournals, loadBackup, loadJournal } from './journals';
import { MigrationLock } from './lock';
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
export async function cleanUp(admin: Admin, id: string, names: string[]): Promise<void> {
  const { client } = admin;
  const lock = await MigrationLock.take(client);
  try {
    // Halfway through another migration, the objects that refer to a namespace may exist only in its backup.
    const other = (await listJournals(client)).find(isUnderWay);
    if (other) throw refusal(`The migration ${other.id} is unfinished.`);
    const unused = new Set(
      (await findLeftovers(admin, id)).flatMap(({ name, keptBecause }) => (keptBecause ? [] : name)),
    );
    const needed = names.filter((name) => !unused.has(name));
    if (needed.length > 0) throw refusal(`Not an unused management namespace of this migration: ${listSome(needed)}.`);
    for (const name of names) await client.delete(NAMESPACES, { name });
  } finally {
    await lock.release();
  }
}
