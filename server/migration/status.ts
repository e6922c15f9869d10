import { LRUCache } from 'lru-cache';
import { keyOf, type Ref } from '@/lib/kube/object';
import { whereaboutsOf } from '@/lib/migration/abandon';
import type { MigrationView, Whereabouts } from '@/lib/migration/api';
import type { Backup } from '@/lib/migration/backup';
import type { Journal } from '@/lib/migration/journal';
import { stillAwaited, type Expectation } from '@/lib/migration/verify';
import { migrationView } from '@/lib/migration/views';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { currentJournal, saveJournal } from '../cluster/jobs/job';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { loadIntactBackup, loadJournal, loadReport, MIGRATION } from './journals';
import { readTenantObjects } from './reads';
import { readClaims } from './steps/claims';

export interface StatusOptions {
  /** Writes a change of phase back to the journal. */
  record: boolean;
  /** A cache of the fleet, which spares a full list for as long as it shows that the wait is not over. */
  cached?(ref: Ref): ControlPlane | undefined;
}

const expectedByReport = new LRUCache<string, Expectation[]>({ max: 8 });

/** A migration as it stands now. Two changes of phase happen with nobody driving, and are noticed here. */
export async function statusOf(client: KubeClient, id: string, options: StatusOptions): Promise<MigrationView> {
  const { journal, hasDied } = await currentJournal(client, MIGRATION, () => loadJournal(client, id));
  if (journal.abandoned) {
    const backup = await loadIntactBackup(client, journal);
    return { ...migrationView(journal), whereabouts: backup && (await findWhereabouts(client, backup)) };
  }
  const awaited = journal.phase === 'AwaitingOperator' ? await awaitedBy(client, journal, options) : undefined;
  if (awaited?.length === 0) journal.phase = 'Succeeded';
  else if (!hasDied) return migrationView(journal, awaited);
  if (options.record) await saveJournal(client, MIGRATION, journal, journal.resourceVersion).catch(ignoring(409));
  return migrationView(journal);
}

export async function findWhereabouts(client: KubeClient, backup: Backup): Promise<Whereabouts[]> {
  return whereaboutsOf(backup, await readTenantObjects(client), (await readClaims(client)).claims);
}

async function awaitedBy(client: KubeClient, journal: Journal, { cached }: StatusOptions): Promise<Expectation[]> {
  const key = journal.report?.sha256 ?? '';
  const expected = expectedByReport.get(key) ?? (await loadReport(client, journal)).expected;
  expectedByReport.set(key, expected);

  const awaited = cached ? stillAwaited(expected, cached) : [];
  if (awaited.length > 0) return awaited;
  // A cache that has not caught up with the swap lacks them all, which would pass for their having been deleted.
  const { items } = await client.list(CONTROL_PLANES);
  const live = new Map(items.map((controlPlane) => [keyOf(controlPlane.metadata), controlPlane]));
  return stillAwaited(expected, (ref) => live.get(keyOf(ref)));
}
