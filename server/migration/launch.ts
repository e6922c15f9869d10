import { randomBytes } from 'node:crypto';
import type { ActivityEvent } from '@/lib/activity/record';
import { addHistory } from '@/lib/jobs/journal';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { MigrationView } from '@/lib/migration/api';
import { type Backup } from '@/lib/migration/backup';
import { effectsOf } from '@/lib/migration/effects';
import { journalRecord, journalRef, phaseOf, type Journal, type MigrationKind } from '@/lib/migration/journal';
import type { Layout, Transition } from '@/lib/migration/layout';
import { describeOperator } from '@/lib/migration/operator';
import { BACKUP_DELETED, isUnderWay } from '@/lib/migration/phase';
import type { ResumeBody, RollbackBody } from '@/lib/migration/requests';
import { migrationView } from '@/lib/migration/views';
import { plural } from '@/lib/numbers';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { listSome } from '@/lib/text';
import { launch, type JobLaunch } from '../cluster/jobs/job';
import type { JobLock } from '../cluster/jobs/lock';
import { ignoring } from '../kube/errors';
import { refusal, requireNoBlockers } from './errors';
import { plannedSteps, PROCEDURES } from './procedures';
import { jobsInTheWay, pathsOf, type MigrationRequest, type Proposal } from './propose';
import { clusterIdentity } from './reads';
import { adopt, revise, type Revised } from './revise';
import { Run, type Admin } from './run';
import { loadBackup, loadJournal, MIGRATION, requireNoneUnderWay, storeBackup, writeBlob } from './storage';
import { readOperators, requireRights } from './survey';

/* The ways to set the engine going. Each either refuses and changes nothing, or returns once the journal is written. */

export type Launch = JobLaunch<Journal>;

/** Whoever rolls back may lift blockers, and may confirm the plan that they were shown. */
type RollbackRequest = RollbackBody & Pick<PlanQuery, 'confirm'>;

export async function start(
  admin: Admin,
  request: MigrationRequest,
  { survey, plan }: Proposal,
): Promise<Planned<Launch>> {
  const { client } = admin;
  await requireNoneUnderWay(client);
  requireNoBlockers(plan);
  if ((request.fingerprint ?? plan.fingerprint) !== plan.fingerprint) {
    throw refusal('Objects have changed since the plan was reviewed. Review it again.');
  }

  const shown = confirmPlan(effectsOf(survey, plan), request);

  const launched = await launch(admin.client, MIGRATION, async (lock) => {
    await requireNoneUnderWay(client);
    // The plan was made without the lock, so a job may have begun since.
    requireNoBlockers({ blockers: await jobsInTheWay(client, plan) });
    const journal = newJournal(newId(), request.kind, plan);
    journal.steps = plannedSteps(request.kind, plan);
    addHistory(journal, admin, 'started');
    const lifted = plan.warnings.flatMap(({ code, acknowledgeable }) => (acknowledgeable ? code : []));
    acknowledge(journal, admin, lifted);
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
  return { ...launched, plan: shown };
}

/** Carries on in the direction that it was going. One that awaits its operator can be given an image to start. */
export function resume(
  admin: Admin,
  id: string,
  { operatorImage, acknowledge: codes = [] }: ResumeBody,
): Promise<Launch> {
  return launch(admin.client, MIGRATION, async (lock) => {
    const { journal, backup } = await reopen(admin, id);
    const startsOperator = journal.phase === 'AwaitingOperator' && journal.kind === 'scope' && operatorImage;
    if (!isUnderWay(journal) && !startsOperator && !journal.abandoned)
      throw refusal(`The migration is ${journal.phase}, so has no steps left.`);
    if (journal.abandoned && !backup) throw refusal('It was abandoned and has no backup, so start a new one.');
    if (operatorImage && operatorImage === journal.operator?.image) {
      throw refusal(`${operatorImage} is the old operator's image, which cannot work with namespaced CRDs.`);
    }
    if (operatorImage) Object.assign(journal, { operatorImage, successor: undefined });
    addHistory(journal, admin, 'resumed');
    acknowledge(journal, admin, codes);
    const revision = await revise(admin, journal, backup);
    if (revision) requireNoBlockers(revision);
    return restart(admin, lock, { journal, backup, revision }, `resumed the migration ${id}`);
  });
}

/** What a rollback would do, and whatever blocks it. `source` is a migration's id, or a downloaded backup. */
export async function previewRollback(
  admin: Admin,
  source: string | Backup,
  request: RollbackRequest,
): Promise<Planned<MigrationView>> {
  const { view, revision } = await prepareRollback(admin, source, request);
  return {
    ...view,
    blockers: revision?.blockers ?? [],
    warnings: revision?.warnings ?? [],
    plan: planOf(revision?.effects ?? [], view.id),
  };
}

/** A rollback to a downloaded backup needs nothing that the migration left in the cluster. */
export async function rollBack(
  admin: Admin,
  source: string | Backup,
  request: RollbackRequest,
): Promise<Planned<Launch>> {
  const { client } = admin;
  let plan = planOf([]);
  const launched = await launch(client, MIGRATION, async (lock) => {
    const prepared = await prepareRollback(admin, source, request);
    const { journal, backup, revision } = prepared;
    const { id, kind, standing } = journal;
    if (revision) requireNoBlockers(revision);
    plan = confirmPlan(revision?.effects ?? [], request, id);
    if (standing === 'after' && kind === 'scope')
      journal.successor ??= (await readOperators(client)).map(describeOperator)[0];
    if (typeof source === 'string') return restart(admin, lock, prepared, `began to roll back the migration ${id}`);

    if (backup) journal.backup = await storeBackup(client, id, backup);
    await client.create(CONFIG_MAPS, journalRecord(journal)).catch(ignoring(409));
    return restart(admin, lock, prepared, `began to restore the backup of ${id}`);
  });
  return { ...launched, plan };
}

/** A migration that is about to be driven on. */
interface Reopened {
  journal: Journal;
  backup?: Backup;
  revision?: Revised;
}

/** Turns the journal round in memory, and checks the way back. `view` is the migration as it still stands. */
async function prepareRollback(
  admin: Admin,
  source: string | Backup,
  { acknowledge: codes = [] }: RollbackRequest,
): Promise<Reopened & { view: MigrationView }> {
  const isFile = typeof source !== 'string';
  const { journal, backup } = await (isFile ? reopenFrom(admin, source) : reopen(admin, source));
  if (!isFile && phaseOf(journal) === 'RolledBack') throw refusal('The migration has already been rolled back.');
  if (journal.backupDeleted) throw refusal(BACKUP_DELETED);
  const view = structuredClone(migrationView(journal));
  if (journal.direction === 'forward') journal.steps = [];
  journal.direction = 'back';
  addHistory(journal, admin, isFile ? 'restored from a file' : 'rolled back');
  acknowledge(journal, admin, codes);
  return { view, journal, backup, revision: await revise(admin, journal, backup) };
}

async function reopenFrom(admin: Admin, backup: Backup): Promise<Reopened> {
  const { client } = admin;
  if (backup.cluster !== (await clusterIdentity(client))) throw refusal('The backup was taken from another cluster.');
  await requireNoneUnderWay(client, backup.id);
  await requireRights(client, backup.kind);
  const earlier = (await client.get(CONFIG_MAPS, journalRef(backup.id))) && (await loadJournal(client, backup.id));
  const journal: Journal = {
    ...newJournal(backup.id, backup.kind, backup),
    ...earlier,
    // Halfway through an earlier run there is no finished state to withdraw to.
    standing: !earlier || isUnderWay(earlier) || earlier.phase === 'RolledBack' ? 'between' : 'after',
    restored: true,
    backupDeleted: undefined,
    operator: backup.operator,
    // Whoever changed the CRDs may have done so a moment ago.
    swappedAt: new Date().toISOString(),
  };
  return { journal, backup };
}

/** Neither tenant is told of the other. */
const moveEvents = ({ namespace, name }: Ref, target: string): ActivityEvent[] => [
  { namespace, controlPlane: name, action: `began to move the control plane ${name} to another namespace` },
  { namespace: target, controlPlane: name, action: `began to move the control plane ${name} here` },
];

async function restart(
  admin: Admin,
  lock: JobLock,
  { journal, backup, revision }: Reopened,
  action: string,
): Promise<Run> {
  journal.abandoned = undefined;
  const current = revision ? await adopt(admin, journal, revision) : backup;
  const run = await new Run(PROCEDURES[journal.kind], admin, lock, journal, current).restart();
  admin.record({ action });
  return run;
}

async function reopen(admin: Admin, id: string): Promise<Reopened> {
  await requireNoneUnderWay(admin.client, id);
  const journal = await loadJournal(admin.client, id);
  await requireRights(admin.client, journal.kind);
  return { journal, backup: journal.backup && (await loadBackup(admin.client, journal)) };
}

function newId(): string {
  return `${new Date().toISOString().slice(0, 10).replaceAll('-', '')}-${randomBytes(4).toString('hex')}`;
}

function newJournal(id: string, kind: MigrationKind, { from, to }: Transition): Journal {
  const homesIn = ({ claims }: Layout): string[] =>
    [...new Set(claims.map(({ holder }) => holder.namespace ?? ''))].sort();
  const places = kind === 'move' && { from: homesIn(from), to: homesIn(to)[0], paths: pathsOf({ from, to }) };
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
