import { randomBytes } from 'node:crypto';
import type { ActivityEvent } from '@/lib/activity/record';
import { AppError } from '@/lib/errors';
import { addHistory } from '@/lib/jobs/journal';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { writeBackup, type Backup } from '@/lib/migration/backup';
import { backupPrefix, journalRecord, journalRef, type Journal } from '@/lib/migration/journal';
import type { Layout, Transition } from '@/lib/migration/layout';
import { describeOperator } from '@/lib/migration/operator';
import { BACKUP_DELETED, isUnderWay } from '@/lib/migration/phase';
import type { ResumeBody } from '@/lib/migration/requests';
import type { MigrationKind } from '@/lib/migration/steps';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { launch, type JobLaunch } from '../cluster/jobs/job';
import type { JobLock } from '../cluster/jobs/lock';
import { writeBlob } from './blobs';
import { requireNoDrift } from './drift';
import { refusal, requireNoBlockers } from './errors';
import { listJournals, loadBackup, loadJournal, MIGRATION } from './journals';
import { plannedSteps, PROCEDURES } from './procedures';
import { clusterIdentity } from './reads';
import type { MigrationRequest, Proposal } from './request';
import { denialsFor } from './rights';
import { Run, type Admin } from './run';
import { readOperators } from './survey';

/* The ways to set the engine going. Each either refuses and changes nothing, or returns once the journal is written. */

export type Launch = JobLaunch<Journal>;

export async function start(admin: Admin, request: MigrationRequest, { survey, plan }: Proposal): Promise<Launch> {
  const { client } = admin;
  await requireNoneUnderWay(admin);
  requireNoBlockers(plan);
  if ((request.fingerprint ?? plan.fingerprint) !== plan.fingerprint) {
    throw refusal('Objects have changed since the plan was reviewed. Review it again.');
  }

  return launch(admin.client, MIGRATION, async (lock) => {
    await requireNoneUnderWay(admin);
    const journal = newJournal(newId(), request.kind, plan);
    journal.steps = plannedSteps(request.kind, plan);
    addHistory(journal, admin, 'started');
    const lifted = plan.warnings.filter(({ acknowledgeable }) => acknowledgeable);
    acknowledge(
      journal,
      admin,
      lifted.map(({ code }) => code),
    );
    if (request.kind === 'scope') {
      journal.operator = survey.operators.map(describeOperator)[0];
      journal.operatorImage = request.operatorImage;
    }
    const text = JSON.stringify({ ...request, fingerprint: plan.fingerprint });
    journal.request = await writeBlob(client, `${journalRef(journal.id).name}-request`, text);
    await client.create(CONFIG_MAPS, journalRecord(journal));
    if (request.kind === 'scope') admin.record({ action: 'started a migration' });
    else {
      const action = `began to move ${plural(journal.controlPlanes, 'control plane')} from ${listSome(journal.from ?? [])} to ${request.namespace}`;
      admin.record({ action }, ...request.controlPlanes.flatMap((ref) => moveEvents(ref, request.namespace)));
    }
    return new Run(PROCEDURES[journal.kind], admin, lock, journal);
  });
}

/** Carries on in the direction that it was going. One that awaits its operator can be given an image to start. */
export function resume(
  admin: Admin,
  id: string,
  { operatorImage, acknowledge: codes = [] }: ResumeBody,
): Promise<Launch> {
  return launch(admin.client, MIGRATION, async (lock) => {
    const run = await reopen(admin, lock, id);
    const { journal } = run;
    const startsOperator = journal.phase === 'AwaitingOperator' && journal.kind === 'scope' && operatorImage;
    if (!isUnderWay(journal) && !startsOperator)
      throw refusal(`The migration is ${journal.phase}, so has no steps left.`);
    if (operatorImage && operatorImage === journal.operator?.image) {
      throw refusal(`${operatorImage} is the old operator's image, which cannot work with namespaced CRDs.`);
    }
    if (operatorImage) Object.assign(journal, { operatorImage, successor: undefined });
    addHistory(journal, admin, 'resumed');
    acknowledge(journal, admin, codes);
    return restart(run, `resumed the migration ${id}`);
  });
}

export function rollBack(admin: Admin, id: string): Promise<Launch> {
  return launch(admin.client, MIGRATION, async (lock) => {
    const run = await reopen(admin, lock, id);
    if (run.journal.phase === 'RolledBack') throw refusal('The migration has already been rolled back.');
    if (run.journal.backupDeleted) throw refusal(BACKUP_DELETED);
    await turnBack(run, 'rolled back');
    return restart(run, `began to roll back the migration ${id}`);
  });
}

/** Rolls back to a downloaded backup. It needs nothing that the migration left in the cluster. */
export async function restore(admin: Admin, backup: Backup): Promise<Launch> {
  const { client } = admin;
  if (backup.cluster !== (await clusterIdentity(client))) throw refusal('The backup was taken from another cluster.');
  return launch(admin.client, MIGRATION, async (lock) => {
    await requireNoneUnderWay(admin, backup.id);
    await requireRights(admin, backup.kind);
    const earlier = await client.get(CONFIG_MAPS, journalRef(backup.id));
    const journal: Journal = {
      ...newJournal(backup.id, backup.kind, backup),
      ...(earlier && (await loadJournal(client, backup.id))),
      standing: 'after',
      restored: true,
      backupDeleted: undefined,
      operator: backup.operator,
      // Whoever changed the CRDs may have done so a moment ago.
      swappedAt: new Date().toISOString(),
    };
    // Halfway through an earlier run there is no finished state to withdraw to.
    if (!earlier || isUnderWay(journal) || journal.phase === 'RolledBack') journal.standing = 'between';
    const run = new Run(PROCEDURES[journal.kind], admin, lock, journal, backup);
    await turnBack(run, 'restored from a file');
    journal.backup = await writeBlob(client, backupPrefix(backup.id), writeBackup(backup));
    if (!earlier) await client.create(CONFIG_MAPS, journalRecord(journal));
    return restart(run, `began to restore the backup of ${backup.id}`);
  });
}

/** Neither tenant is told of the other. */
const moveEvents = ({ namespace, name }: Ref, target: string): ActivityEvent[] => [
  { namespace, controlPlane: name, action: `began to move the control plane ${name} to another namespace` },
  { namespace: target, controlPlane: name, action: `began to move the control plane ${name} here` },
];

async function restart(run: Run, action: string): Promise<Run> {
  await run.restart();
  run.admin.record({ action });
  return run;
}

async function reopen(admin: Admin, lock: JobLock, id: string): Promise<Run> {
  await requireNoneUnderWay(admin, id);
  const journal = await loadJournal(admin.client, id);
  await requireRights(admin, journal.kind);
  const backup = journal.backup && (await loadBackup(admin.client, journal));
  return new Run(PROCEDURES[journal.kind], admin, lock, journal, backup);
}

async function turnBack(run: Run, action: string): Promise<void> {
  const { journal } = run;
  if (journal.direction === 'forward') journal.steps = [];
  journal.direction = 'back';
  if (journal.standing !== 'before') await requireNoDrift(run);
  if (journal.standing === 'after' && journal.kind === 'scope') {
    journal.successor ??= (await readOperators(run.client)).map(describeOperator)[0];
  }
  addHistory(journal, run.admin, action);
}

async function requireNoneUnderWay({ client }: Admin, except?: string): Promise<void> {
  const other = (await listJournals(client)).find((journal) => isUnderWay(journal) && journal.id !== except);
  if (!other) return;
  throw new AppError(
    'MigrationInProgress',
    `The migration ${other.id} is unfinished. It must end or be rolled back first.`,
  );
}

async function requireRights({ client }: Admin, kind: MigrationKind): Promise<void> {
  const denials = await denialsFor(client, kind);
  if (denials.length > 0) throw new AppError('Forbidden', listSome(denials, 1));
}

function newId(): string {
  return `${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(4).toString('hex')}`;
}

function newJournal(id: string, kind: MigrationKind, { from, to }: Transition): Journal {
  const homesIn = ({ claims }: Layout): string[] =>
    [...new Set(claims.map(({ holder }) => holder.namespace ?? ''))].sort();
  const places = kind === 'move' && { from: homesIn(from), to: homesIn(to)[0] };
  const controlPlanes = to.claims.length;
  const lists = { steps: [], history: [], acknowledged: [], notes: [], expiredLeases: [] };
  return { id, kind, phase: 'Running', direction: 'forward', standing: 'before', controlPlanes, ...places, ...lists };
}

function acknowledge(journal: Journal, admin: Admin, codes: string[]): void {
  for (const code of codes) {
    if (journal.acknowledged.includes(code)) continue;
    journal.acknowledged.push(code);
    addHistory(journal, admin, `acknowledged ${code}`);
  }
}
