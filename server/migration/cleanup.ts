import { isAppError } from '@/lib/errors';
import { addHistory } from '@/lib/jobs/journal';
import { NAMESPACES } from '@/lib/kube/resources';
import { onlyInBackup } from '@/lib/migration/abandon';
import type { MigrationView } from '@/lib/migration/api';
import { backupDeletionEffects, cleanupEffects, leftovers, type Leftover } from '@/lib/migration/cleanup';
import { isControlPlane } from '@/lib/migration/layout';
import { isUnfinished } from '@/lib/migration/phase';
import { migrationView } from '@/lib/migration/views';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { pathOf } from '@/lib/schemas/control-plane';
import type { List } from '@/lib/schemas/replies';
import { listSome } from '@/lib/text';
import type { Context } from '../cluster/cluster';
import { JobLock } from '../cluster/jobs/lock';
import { saveJournal } from '../cluster/jobs/job';
import { backupPrefix, deleteBlobs, loadBackup, loadJournal, MIGRATION, requireNoneUnderWay } from './storage';
import { refusal } from './errors';
import { readNamespaces, readTenantObjects } from './reads';
import { asAdmin, type Admin } from './run';
import { statusOf } from './status';
import { readPrefix } from './survey';

type Id = { id: string };

export async function listLeftovers(context: Context, { id }: Id): Promise<List<Leftover>> {
  return { items: await findLeftovers(await asAdmin(context), id) };
}

async function findLeftovers({ client, naming }: Admin, id: string): Promise<Leftover[]> {
  const status = await statusOf(client, id, { record: false });
  if (isUnfinished(status)) throw refusal(`The migration is ${status.phase}, so its old namespaces are still needed.`);
  if (!status.hasBackup) return [];
  const { from, to } = await loadBackup(client, await loadJournal(client, id));
  // An abandoned migration may have left a control plane on either side, or only in the backup, from which it can return.
  const both = { ...from, objects: [...from.objects, ...to.objects] };
  const absent = new Set(onlyInBackup(status.whereabouts ?? []).map(({ clusterPath }) => clusterPath));
  const awaited = both.objects.filter((object) => isControlPlane(object) && absent.has(pathOf(object)));
  return leftovers(
    status.phase === 'Abandoned' ? both : status.direction === 'forward' ? from : to,
    [...(await readTenantObjects(client)), ...awaited],
    await readNamespaces(client),
    naming.prefix ?? (await readPrefix(client)),
  );
}

/** Deletes the named namespaces, if every one of them is still a leftover that nothing refers to. */
export function removeLeftovers(
  context: Context,
  { id }: Id,
  { namespaces: names }: { namespaces: string[] },
  query: PlanQuery,
): Promise<Planned<List<string>>> {
  return whileNoneRuns(context, query, async (admin) => {
    const all = (await readNamespaces(admin.client)).map(({ metadata }) => metadata);
    const unused = new Set(await unusedNamespaces(admin, id));
    const needed = names.filter((name) => !unused.has(name));
    if (needed.length > 0) throw refusal(`Not an unused management namespace of this migration: ${listSome(needed)}.`);
    const doomed = all.filter(({ name }) => names.includes(name));
    const plan = confirmPlan(cleanupEffects(doomed), query, 'clean up');
    if (query.dryRun) return { items: names, plan };
    for (const [index, { name, uid }] of doomed.entries()) {
      await admin.client.delete(NAMESPACES, { name, uid });
      if (index === 0) admin.record({ action: `removed what the migration ${id} left behind` });
    }
    return { items: names, plan };
  });
}

/** Deletes a finished migration's backup, which holds credentials and takes room in the operator's cache. */
export function removeBackup(context: Context, { id }: Id, query: PlanQuery): Promise<Planned<MigrationView>> {
  return whileNoneRuns(context, query, async (admin) => {
    const { client } = admin;
    const status = await statusOf(client, id, { record: !query.dryRun });
    if (isUnfinished(status)) throw refusal(`The migration is ${status.phase}, so its backup is still needed.`);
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
    const plan = confirmPlan(backupDeletionEffects(status), query, id);
    const journal = await loadJournal(client, id);
    if (query.dryRun) return { ...migrationView(journal), plan };

    // The journal first, so that it never points at half a backup. A second call removes what a first one left.
    if (journal.backup) {
      addHistory(journal, admin, 'deleted the backup');
      Object.assign(journal, { backup: undefined, backupDeleted: true });
      await saveJournal(client, MIGRATION, journal, journal.resourceVersion);
      admin.record({ action: `deleted the backup of the migration ${id}` });
    }
    await deleteBlobs(client, backupPrefix(id));
    return { ...migrationView(journal), plan };
  });
}

async function unusedNamespaces(admin: Admin, id: string): Promise<string[]> {
  return (await findLeftovers(admin, id)).flatMap(({ name, keptBecause }) => (keptBecause ? [] : name));
}

async function whileNoneRuns<T>(context: Context, query: PlanQuery, work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = await asAdmin(context, { writes: !query.dryRun });
  const checked = (): Promise<T> =>
    requireNoneUnderWay(admin.client, undefined, MIGRATION.refused).then(() => work(admin));
  return query.dryRun ? checked() : (await JobLock.take(admin.client, MIGRATION)).during(checked);
}
