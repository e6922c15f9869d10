import { isAppError, messageOf } from '@/lib/errors';
import type { Journal } from '@/lib/migration/journal';
import { CLOSING_STEPS, plannedSteps, SEQUENCES, type StepName, type StepRecord } from '@/lib/migration/steps';
import { isKubeError } from '../kube/errors';
import { backoff, sleep } from '../process/timing';
import { isPassing } from './errors';
import type { Run } from './run';
import { backUp } from './steps/back-up';
import { transferClaims } from './steps/claims';
import { awaitCollector } from './steps/collector';
import { createNamespaces } from './steps/namespaces';
import { startOperator, stopOperator } from './steps/operator';
import { detach, reattach } from './steps/owners';
import { pin, unpin } from './steps/pin';
import { recreate } from './steps/recreate';
import { remove, stripFinalizers } from './steps/remove';
import { moveRoutes } from './steps/routes';
import { swapCrds } from './steps/swap';
import { verifyResult } from './steps/verify';

/** Each looks at the cluster before it writes, so any of them can be cut short and taken again. */
const STEPS: Record<StepName, (run: Run) => Promise<void>> = {
  'stop-operator': stopOperator,
  freeze: (run) => run.freeze.ensure(),
  'back-up': backUp,
  namespaces: createNamespaces,
  pin,
  detach,
  'strip-finalizers': stripFinalizers,
  swap: swapCrds,
  recreate,
  claim: transferClaims,
  route: moveRoutes,
  remove,
  'await-collector': awaitCollector,
  reattach,
  unpin,
  verify: verifyResult,
  unfreeze: (run) => run.freeze.lift(),
  'start-operator': startOperator,
};

const UNFROZEN_STEPS: StepName[] = ['stop-operator', 'freeze', ...CLOSING_STEPS];
/** Long enough for an API server to restart. */
const OUTAGE_TOLERATED_MS = 120_000;
const MAX_BACKOFF_MS = 2_000;

const hasArrived = ({ direction, standing }: Journal): boolean =>
  standing === (direction === 'forward' ? 'after' : 'before');

/**
 * Sets out the steps that are left. Until the result is verified that is all of them, however far an earlier run
 * got: while nobody was driving, the operator may have been started again or the freeze removed.
 */
export function layOutSteps(run: Run): void {
  const { journal } = run;
  const sequence = SEQUENCES[journal.kind];
  if (hasArrived(journal)) {
    const taken = journal.steps.filter(({ name, state }) => state === 'done' && !CLOSING_STEPS.includes(name));
    journal.steps = [...taken, ...plannedSteps(sequence.filter((name) => CLOSING_STEPS.includes(name)))];
  } else {
    journal.steps = plannedSteps(sequence, run.backup && run.transition);
  }
  journal.phase = 'Running';
}

/** Takes the steps, records how they ended and releases the lock. A failure ends up in the journal, and is not thrown. */
export async function drive(run: Run): Promise<Journal> {
  const { journal } = run;
  try {
    await takeSteps(run).catch((error: unknown) => withdraw(run, error));
    journal.phase = journal.direction === 'forward' ? 'AwaitingOperator' : 'RolledBack';
    await persist(run, () => run.save());
  } catch (error) {
    journal.phase = 'Interrupted';
    journal.error = run.admin.signal.aborted ? 'The process that was running it was stopped.' : messageOf(error);
    for (const step of journal.steps) if (step.state === 'running') step.state = 'failed';
    // If this fails too, the lock running out tells the same story.
    await run.save().catch(() => undefined);
  } finally {
    await run.lock.release();
  }
  return journal;
}

/** A refusal that comes before any object was changed puts the operator and the freeze back as they were. */
async function withdraw(run: Run, error: unknown): Promise<void> {
  const { journal } = run;
  if (!isAppError(error, 'MigrationBlocked') || journal.standing === 'between' || hasArrived(journal)) throw error;
  journal.error = `${error.message} Nothing was changed.`;
  journal.direction = journal.direction === 'forward' ? 'back' : 'forward';
  layOutSteps(run);
  await takeSteps(run);
}

async function takeSteps(run: Run): Promise<void> {
  for (const step of run.journal.steps) if (step.state !== 'done') await takeStep(run, step);
}

async function takeStep(run: Run, step: StepRecord): Promise<void> {
  Object.assign(step, { state: 'running', startedAt: new Date().toISOString() });
  await persist(run, async () => {
    step.done = 0;
    await run.proceed();
    await run.save();
    if (run.isFrozen && !UNFROZEN_STEPS.includes(step.name)) await run.freeze.ensure();
    await STEPS[step.name](run);
  });
  Object.assign(step, { state: 'done', total: step.done, finishedAt: new Date().toISOString() });
}

async function persist(run: Run, attempt: () => Promise<void>): Promise<void> {
  let deadline: number | undefined;
  let wasReady = false;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      deadline ??= Date.now() + OUTAGE_TOLERATED_MS;
      // An API server forbids everything until it has read its roles, so a refusal counts only if it was ready.
      const isFinal = !isPassing(error) && (wasReady || !isKubeError(error));
      if (isFinal || Date.now() > deadline || run.admin.signal.aborted) throw error;
      await sleep(backoff(failures, MAX_BACKOFF_MS), run.admin.signal);
      wasReady = await run.client.isReady();
    }
  }
}
