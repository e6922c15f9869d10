import { messageOf } from '@/lib/errors';
import { addHistory, markInterrupted } from '@/lib/jobs/journal';
import { keyOf } from '@/lib/kube/object';
import { keptByAbandoning, operatorAfterAbandoning } from '@/lib/migration/abandon';
import type { MigrationView } from '@/lib/migration/api';
import { fleetOfClasses, graceEffects } from '@/lib/migration/effects';
import { phaseOf, type Journal } from '@/lib/migration/journal';
import type { Operator } from '@/lib/migration/operator';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import { migrationView } from '@/lib/migration/views';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { CLASSES } from '@/lib/schemas/kinds';
import { cancelHolder, heldLease, JobLock } from '../cluster/jobs/lock';
import { saveJournal } from '../cluster/jobs/job';
import { refusal } from './errors';
import { Freeze, giveADay, readOverdue } from './freeze';
import { listAll, readCrds } from './reads';
import type { Admin } from './run';
import { findWhereabouts } from './status';
import { scale } from './steps/operator';
import { hasCollectorCaughtUp } from './steps/swap';
import { loadIntactBackup, loadJournal, MIGRATION } from './storage';
import { requireRights } from './survey';

/**
 * Gives up an unfinished migration where it stands. It moves and deletes nothing, so whatever stopped the migration
 * cannot stop this. The journal is written last, so that a call that is cut short can be made again.
 */
export async function abandon(admin: Admin, id: string, query: PlanQuery): Promise<Planned<MigrationView>> {
  const { client } = admin;
  // Whatever would refuse the call must do so before the run is stopped.
  const preview = await giveUp(admin, await loadJournal(client, id), { ...query, dryRun: true });
  if (query.dryRun) return preview;
  await stopRun(admin, id);
  const lock = await JobLock.take(client, MIGRATION);
  return lock.during(async () => giveUp(admin, await loadJournal(client, id), query));
}

/** Stops a running migration at its next write, in whichever process it runs, and leaves it Interrupted. */
export async function stopRun({ client, username }: Pick<Admin, 'client' | 'username'>, id: string): Promise<void> {
  const lease = await heldLease(client, MIGRATION.lock);
  if (lease && (await loadJournal(client, id)).phase === 'Running') await cancelHolder(client, lease, username);
}

async function giveUp(admin: Admin, journal: Journal, query: PlanQuery): Promise<Planned<MigrationView>> {
  const { client } = admin;
  const { id, kind } = journal;
  if (!isUnfinished(journal)) throw refusal(`The migration is ${phaseOf(journal)}, so there is nothing to abandon.`);
  const isFreezing = kind === 'scope' && isUnderWay(journal);
  if (isFreezing) await requireRights(client, kind);

  const backup = await loadIntactBackup(client, journal);
  const whereabouts = backup ? await findWhereabouts(client, backup) : [];
  const overdue = await readOverdue(client, journal.from && [...journal.from, journal.to ?? '']);
  const classes = fleetOfClasses(await listAll(client, CLASSES));
  const grace = overdue.flatMap((each) => graceEffects(each, classes, Date.now()));
  const plan = confirmPlan([...grace, ...keptByAbandoning(journal, whereabouts)], query, id);
  const operator = isFreezing && operatorAfterAbandoning(journal, backup?.from.crds, await readCrds(client));

  const notes = [...journal.notes];
  if (!journal.backup) notes.push('It had changed no control plane, so each is where it was.');
  else if (!backup) notes.push('Its backup is damaged, so only a downloaded copy can roll it back.');
  else if (journal.standing === 'between')
    notes.push(
      'It stopped halfway, so Registrations, routes and owners may not be in place until it is resumed or rolled back.',
    );
  if (journal.phase === 'AwaitingOperator')
    notes.push(
      'The tokens in the kubeconfigs expire within a day unless an operator reconciles every control plane. Resume to see which are waiting.',
    );
  if (typeof operator === 'string') notes.push(operator);
  if (query.dryRun) {
    if (journal.phase === 'Running') notes.push('It is running, and is first stopped at its next write.');
    const proviso = journal.swappedAt ? ', if the garbage collector has caught up with the CRDs' : '';
    if (typeof operator === 'object') notes.push(`The operator will be started with ${operator.image}${proviso}.`);
    return { ...migrationView(journal), notes, whereabouts, plan };
  }

  const freeze = new Freeze(client, admin.username);
  // The freeze may exempt another admin. If it cannot be written, which may be what stopped the run, it can still be lifted.
  if (isFreezing) await freeze.ensure().catch(() => undefined);
  await giveADay(client, overdue);
  if (isFreezing) await freeze.lift();
  if (typeof operator === 'object') notes.push(await startIfSafe(admin, journal, operator));

  markInterrupted(journal);
  const phase = journal.standing === 'after' ? 'Succeeded' : 'RolledBack';
  Object.assign(journal, { phase, abandoned: true, notes });
  addHistory(journal, admin, 'abandoned');
  await saveJournal(client, MIGRATION, journal);
  admin.record({ action: `abandoned the migration ${id}` });
  return { ...migrationView(journal), whereabouts, plan };
}

/** Says what became of the operator. A failure here must not keep the migration from being abandoned. */
async function startIfSafe({ client }: Admin, { swappedAt, standing }: Journal, operator: Operator): Promise<string> {
  const subject = `The operator ${keyOf(operator)}`;
  try {
    if (swappedAt && standing === 'between' && !(await hasCollectorCaughtUp(client, swappedAt)))
      return `${subject} stays stopped, because the garbage collector may still use the old scope and would delete what the operator makes. Resume the migration or roll it back, which waits for the collector and then starts the operator.`;
    if (!(await scale(client, operator))) return `${subject} no longer exists, so it was not started.`;
    return `${subject} was started with ${operator.image}.`;
  } catch (error) {
    return `${subject} could not be started: ${messageOf(error)} Start it yourself with ${operator.image}.`;
  }
}
