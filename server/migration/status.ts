import { LRUCache } from 'lru-cache';
import { messageOf } from '@/lib/errors';
import type { ConfigMap } from '@/lib/kube/core';
import { keyOf, type Ref } from '@/lib/kube/object';
import { whereaboutsOf } from '@/lib/migration/abandon';
import type { MigrationNotice, MigrationView, Whereabouts } from '@/lib/migration/api';
import type { Backup } from '@/lib/migration/backup';
import type { Journal } from '@/lib/migration/journal';
import { isUnderWay } from '@/lib/migration/phase';
import { stillAwaited, type Expectation } from '@/lib/migration/verify';
import { migrationView } from '@/lib/migration/views';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { currentJournal, saveJournal } from '../cluster/jobs/job';
import type { Manager } from '../cluster/manager';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { readTenantObjects } from './reads';
import { readClaims } from './steps/claims';
import { loadIntactBackup, loadJournal, loadReport, MIGRATION } from './storage';

interface StatusOptions {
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

const LOOK_EVERY_MS = 2_000;

/** Tells users of unfinished migrations. The leader also records how they stand. */
export class MigrationFollower {
  constructor(private readonly manager: Manager) {
    manager.lead((term) => follow(manager, term));
  }

  journals(): ConfigMap[] | undefined {
    return this.manager.migrations.records;
  }

  /** A move is between some tenants, and no business of the others. */
  notice(platformAdmin: boolean): MigrationNotice | null {
    const visible = this.manager.migrations.unfinished.filter(({ kind }) => platformAdmin || kind === 'scope');
    const first = visible.find(isUnderWay) ?? visible[0];
    return first ? { id: first.id, kind: first.kind, phase: first.phase } : null;
  }
}

/** Marks a migration Interrupted when its lock runs out, and Succeeded when the operator has caught up. */
async function follow({ service: client, migrations, fleet }: Manager, signal: AbortSignal): Promise<void> {
  let lastComplaint = '';
  while (!signal.aborted) {
    for (const { id, phase } of migrations.unfinished) {
      if (phase === 'Interrupted') continue;
      await statusOf(client, id, { record: true, cached: (ref) => fleet.controlPlanes.get(ref) }).catch(
        (error: unknown) => {
          const cause = messageOf(error);
          if (cause !== lastComplaint) log.warn('cannot follow a migration', { id, cause });
          lastComplaint = cause;
        },
      );
    }
    await sleep(LOOK_EVERY_MS, signal);
  }
}
