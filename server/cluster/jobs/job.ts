import { isAppError, messageOf } from '@/lib/errors';
import type { JobLabel } from '@/lib/jobs/api';
import {
  addHistory,
  goalOf,
  journalName,
  markInterrupted,
  pendingStep,
  type JobJournal,
  type StepRecord,
} from '@/lib/jobs/journal';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { ErrorCode } from '@/lib/problems/catalogue';
import { buildRecord, type StoredRecord } from '@/lib/state';
import type { KubeClient } from '../../kube/client';
import { childOf, mapAtOnce, sleep } from '../../process/timing';
import { isLocked, JobLock, type LockType } from './lock';
import { retryThroughOutage } from './retry';

const PROCESS_STOPPED = 'The process that was running it was stopped.';

/** What the engine needs to know of one type of long work. */
export interface JobType<J extends JobJournal = JobJournal> extends LockType {
  journal: StoredRecord<J>;
  /** The code by which a step says that trying again will not help. */
  refused: ErrorCode;
  /** The phase after the last step forward. */
  finished: J['phase'];
}

/** Whoever does not hold the lock must give the resourceVersion that they read. */
export async function saveJournal<J extends JobJournal>(
  client: KubeClient,
  { journal: format }: JobType<J>,
  journal: J,
  resourceVersion?: string,
): Promise<void> {
  const { metadata, data } = buildRecord(format, journalName(format, journal.id), journal);
  await client.update(CONFIG_MAPS, { metadata: { ...metadata, resourceVersion }, data });
}

/**
 * Loads a journal, and finds out whether its job has died. The journal of a killed process still says Running while
 * nobody holds its lock, and is returned as Interrupted. Nothing is written.
 */
export async function currentJournal<J extends JobJournal>(
  client: KubeClient,
  type: LockType,
  load: () => Promise<J>,
): Promise<{ journal: J; hasDied: boolean }> {
  const journal = await load();
  if (journal.phase !== 'Running' || (await isLocked(client, type))) return { journal, hasDied: false };
  // A run that has just ended gives up the lock too.
  if (JSON.stringify(await load()) !== JSON.stringify(journal)) return currentJournal(client, type, load);
  markInterrupted(journal);
  journal.error ??= PROCESS_STOPPED;
  return { journal, hasDied: true };
}

const WRITES_AT_ONCE = 16;
const SAVE_EVERY_MS = 1_000;

/** Whoever drives a job. Their client lives only as long as the run, and is never stored. */
export interface Driver<J> {
  client: KubeClient;
  /** Ends the run at the next write, leaving it Interrupted. */
  signal: AbortSignal;
  onProgress?(journal: J): void;
}

/** It looks at the cluster before it writes, so that it can be cut short and taken again. */
export type Step<Run> = (run: Run) => Promise<void>;

/** Steps in their order, under the names that the journal stores. Going back takes the same steps. */
export interface StepList<Run, Name extends string = string> {
  /** One of them sets the journal's `standing` to `between` before anything is changed, and the last to its goal. */
  steps: Partial<Record<Name, Step<Run>>>;
  /** What is left to do once the objects are where they belong. */
  closing?: Partial<Record<Name, Step<Run>>>;
}

export function stepNames<Name extends string>({ steps, closing }: StepList<never, Name>): Name[] {
  return Object.keys({ ...steps, ...closing }) as Name[];
}

export interface JobLaunch<J> {
  journal: J;
  /** Never rejects. */
  ended: Promise<J>;
}

/** Takes the lock, has `prepare` write the journal, and sets the job going. If `prepare` throws, nothing runs. */
export async function launch<J extends JobJournal>(
  client: KubeClient,
  type: JobType<J>,
  prepare: (lock: JobLock) => Promise<Pick<Job<J>, 'journal' | 'drive'>>,
  label?: JobLabel,
): Promise<JobLaunch<J>> {
  const lock = await JobLock.take(client, type, label);
  try {
    const job = await prepare(lock);
    return { journal: job.journal, ended: lock.during(() => job.drive()) };
  } catch (error) {
    await lock.release();
    throw error;
  }
}

/** One process's turn at long work that outlives any process. A subclass adds what its steps work with. */
export abstract class Job<J extends JobJournal> {
  readonly client: KubeClient;
  abstract readonly procedure: StepList<this>;
  private readonly stopping: AbortController;
  private saving: Promise<unknown> = Promise.resolve();
  private savedAt = 0;

  constructor(
    private readonly type: JobType<J>,
    private readonly driver: Driver<J>,
    private readonly lock: JobLock,
    readonly journal: J,
  ) {
    this.client = driver.client;
    this.stopping = childOf(lock.cancelled);
  }

  /** Aborts when the job is cancelled or its process stops. Pass it to whatever may hang. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** How many objects a step will handle, as far as that is known before it starts. */
  protected abstract totalOf(step: string): number;

  /** Takes the steps and records how they ended. A failure goes into the journal, and is not thrown. */
  async drive(): Promise<J> {
    const { journal, driver, lock } = this;
    const stop = (): void => this.stopping.abort();
    if (driver.signal.aborted) stop();
    driver.signal.addEventListener('abort', stop);
    try {
      await this.takeSteps().catch((error: unknown) => this.withdraw(error));
      journal.phase = journal.direction === 'forward' ? this.type.finished : 'RolledBack';
      await retryThroughOutage(this.client, driver.signal, () => this.save());
    } catch (error) {
      markInterrupted(journal);
      if (lock.cancelledBy !== undefined) addHistory(journal, { username: lock.cancelledBy }, 'cancelled');
      const cause: unknown = lock.cancelled.aborted ? lock.cancelled.reason : error;
      journal.error = driver.signal.aborted ? PROCESS_STOPPED : messageOf(cause);
      // If this fails too, the lock running out tells the same story.
      await this.save().catch(() => undefined);
    } finally {
      driver.signal.removeEventListener('abort', stop);
    }
    return journal;
  }

  /** Readies the journal of an earlier run to be driven on, in the direction that it now has. */
  async restart(): Promise<this> {
    this.journal.error = undefined;
    this.journal.notes = [];
    this.layOutSteps();
    await this.save();
    return this;
  }

  /** Call before every write, and in every wait. */
  async proceed(): Promise<void> {
    this.signal.throwIfAborted();
    await this.lock.ensure();
  }

  /** Works through the items several at a time, counting them. After a failure it starts no more, and lets the rest end. */
  async each<T>(items: T[], work: (item: T) => Promise<unknown>, { counted = true } = {}): Promise<void> {
    const step = counted ? this.journal.steps.find(({ state }) => state === 'running') : undefined;
    if (step) step.total = Math.max(step.total, step.done + items.length);
    const failures: unknown[] = [];
    const attempt = async (item: T): Promise<void> => {
      if (failures.length > 0) return;
      await this.proceed();
      await work(item);
      await this.advance(counted ? 1 : 0);
    };
    await mapAtOnce(WRITES_AT_ONCE, items, (item) => attempt(item).catch((error: unknown) => failures.push(error)));
    if (failures.length > 0) throw failures[0];
  }

  /** Counts work of the running step, and now and then saves that. */
  async advance(objects: number): Promise<void> {
    const step = this.journal.steps.find(({ state }) => state === 'running');
    if (step) step.done += objects;
    if (performance.now() - this.savedAt > SAVE_EVERY_MS) await this.save();
  }

  /** Polls until `check` holds, and resolves to false if it does not in time. */
  async waitFor(check: () => Promise<boolean>, timeoutMs = Infinity, everyMs = 250): Promise<boolean> {
    for (const deadline = Date.now() + timeoutMs; !(await check()); await sleep(everyMs, this.signal)) {
      if (Date.now() > deadline) return false;
      await this.proceed();
    }
    return true;
  }

  note(text: string): void {
    if (!this.journal.notes.includes(text)) this.journal.notes.push(text);
  }

  /** One write at a time, so that an older journal never lands on a newer one. */
  async save(): Promise<void> {
    this.savedAt = performance.now();
    const write = async (): Promise<void> => {
      await this.lock.ensure();
      await saveJournal(this.client, this.type, this.journal);
    };
    await (this.saving = this.saving.then(write, write));
    this.driver.onProgress?.(this.journal);
  }

  /**
   * Sets out the steps that are left. Until the result is verified that is all of them, however far an earlier run
   * got: while nobody was driving, anyone may have undone what an earlier step did.
   */
  private layOutSteps(): void {
    const { journal, procedure } = this;
    if (journal.standing === goalOf(journal)) {
      const closing = Object.keys(procedure.closing ?? {});
      const taken = journal.steps.filter(({ name, state }) => state === 'done' && !closing.includes(name));
      journal.steps = [...taken, ...closing.map((name) => pendingStep(name, 0))];
    } else {
      journal.steps = stepNames(procedure).map((name) => pendingStep(name, this.totalOf(name)));
    }
    journal.phase = 'Running';
  }

  /** A refusal that comes before any object was changed turns the job round, which leaves only its closing steps. */
  private async withdraw(error: unknown): Promise<void> {
    const { journal } = this;
    if (!isAppError(error, this.type.refused) || ['between', goalOf(journal)].includes(journal.standing)) throw error;
    journal.error = `${error.message} Nothing was changed.`;
    journal.direction = journal.direction === 'forward' ? 'back' : 'forward';
    this.layOutSteps();
    await this.takeSteps();
  }

  private async takeSteps(): Promise<void> {
    for (const step of this.journal.steps) if (step.state !== 'done') await this.takeStep(step);
  }

  private async takeStep(step: StepRecord): Promise<void> {
    const take = this.procedure.steps[step.name] ?? this.procedure.closing?.[step.name];
    if (!take) throw new Error(`There is no step "${step.name}".`);
    Object.assign(step, { state: 'running', startedAt: new Date().toISOString() });
    await retryThroughOutage(this.client, this.signal, async () => {
      step.done = 0;
      await this.proceed();
      await this.save();
      await take(this);
    });
    Object.assign(step, { state: 'done', total: step.done, finishedAt: new Date().toISOString() });
  }
}
