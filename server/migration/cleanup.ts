import { isAppError } from '@/lib/errors';
import { addHistory } from '@/lib/jobs/journal';
import { NAMESPACES } from '@/lib/kube/resources';
import { onlyInBackup } from '@/lib/migration/abandon';
import { backupDeletionEffects, cleanupEffects, leftovers, type Leftover } from '@/lib/migration/cleanup';
import { backupPrefix } from '@/lib/migration/journal';
import { isControlPlane } from '@/lib/migration/layout';
import { isUnfinished } from '@/lib/migration/phase';
import type { Plan, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { pathOf } from '@/lib/schemas/control-plane';
import { listSome } from '@/lib/text';
import { JobLock } from '../cluster/jobs/lock';
import { saveJournal } from '../cluster/jobs/job';
import { deleteBlobs } from './blobs';
import { refusal } from './errors';
import { loadBackup, loadJournal, MIGRATION, requireNoneUnderWay } from './journals';
import { readNamespaces, readTenantObjects } from './reads';
import type { Admin } from './run';
import { statusOf } from './status';
import { readPrefix } from './survey';

export async function findLeftovers({ client, naming }: Admin, id: string): Promise<Leftover[]> {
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
export function cleanUp(admin: Admin, id: string, names: string[], query: PlanQuery): Promise<Plan> {
  return whileNoneRuns(admin, query, async () => {
    const all = (await readNamespaces(admin.client)).map(({ metadata }) => metadata);
    const unused = new Set(await unusedNamespaces(admin, id));
    const needed = names.filter((name) => !unused.has(name));
    if (needed.length > 0) throw refusal(`Not an unused management namespace of this migration: ${listSome(needed)}.`);
    const doomed = all.filter(({ name }) => names.includes(name));
    const plan = confirmPlan(cleanupEffects(doomed), query, 'clean up');
    if (query.dryRun) return plan;
    for (const [index, { name, uid }] of doomed.entries()) {
      await admin.client.delete(NAMESPACES, { name, uid });
      if (index === 0) admin.record({ action: `removed what the migration ${id} left behind` });
    }
    return plan;
  });
}

/** Deletes a finished migration's backup, which holds credentials and takes room in the operator's cache. */
export function deleteBackup(admin: Admin, id: string, query: PlanQuery): Promise<Plan> {
  const { client } = admin;
  return whileNoneRuns(admin, query, async () => {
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
    if (query.dryRun) return plan;

    // The journal first, so that it never points at half a backup. A second call removes what a first one left.
    const journal = await loadJournal(client, id);
    if (journal.backup) {
      addHistory(journal, admin, 'deleted the backup');
      Object.assign(journal, { backup: undefined, backupDeleted: true });
      await saveJournal(client, MIGRATION, journal, journal.resourceVersion);
      admin.record({ action: `deleted the backup of the migration ${id}` });
    }
    await deleteBlobs(client, backupPrefix(id));
    return plan;
  });
}

async function unusedNamespaces(admin: Admin, id: string): Promise<string[]> {
  return (await findLeftovers(admin, id)).flatMap(({ name, keptBecause }) => (keptBecause ? [] : name));
}

async function whileNoneRuns({ client }: Admin, { dryRun }: PlanQuery, work: () => Promise<Plan>): Promise<Plan> {
  const checked = async (): Promise<Plan> => {
    await requireNoneUnderWay(client, undefined, MIGRATION.refused);
    return work();
  };
  return dryRun ? checked() : (await JobLock.take(client, MIGRATION)).during(checked);
}
