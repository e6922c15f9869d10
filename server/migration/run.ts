import pLimit from 'p-limit';
import type { Backup } from '@/lib/migration/backup';
import type { Journal } from '@/lib/migration/journal';
import type { Transition } from '@/lib/migration/layout';
import type { StepRecord } from '@/lib/migration/steps';
import type { Naming } from '@/lib/names/operator';
import type { KubeClient } from '../kube/client';
import { Freeze } from './freeze';
import { saveJournal } from './journals';
import type { MigrationLock } from './lock';

const WRITES_AT_ONCE = 16;
const SAVE_EVERY_MS = 1_000;

/** Whoever drives a migration. Their client lives only as long as the run, and is never stored. */
export interface Admin {
  client: KubeClient;
  username: string;
  naming: Partial<Naming>;
  /** Ends the run at the next write, leaving it Interrupted. */
  signal: AbortSignal;
  onProgress?(journal: Journal): void;
}

/** One process's turn at a migration: what every step works with. */
export class Run {
  readonly client: KubeClient;
  readonly freeze: Freeze;
  private saving: Promise<unknown> = Promise.resolve();
  private savedAt = 0;

  constructor(
    readonly admin: Admin,
    readonly lock: MigrationLock,
    readonly journal: Journal,
    public backup: Backup | undefined,
  ) {
    this.client = admin.client;
    this.freeze = new Freeze(admin.client, admin.username);
  }

  /** The backup, turned the way that this run is going. */
  get transition(): Backup & Transition {
    if (!this.backup) throw new Error('A step that changes objects came before the backup.');
    const { from, to } = this.backup;
    return this.journal.direction === 'forward' ? this.backup : { ...this.backup, from: to, to: from };
  }

  /** A change of scope runs with the operator stopped and writes frozen. A move runs with neither. */
  get isFrozen(): boolean {
    return this.journal.kind === 'scope';
  }

  /** Call before every write, and in every wait. */
  async proceed(): Promise<void> {
    this.admin.signal.throwIfAborted();
    await this.lock.ensure();
  }

  /** Works through the items several at a time, counting them. After a failure it starts no more, and lets the rest end. */
  async each<T>(items: T[], work: (item: T) => Promise<unknown>, { counted = true } = {}): Promise<void> {
    const step = counted ? this.step : undefined;
    if (step) step.total = Math.max(step.total, step.done + items.length);
    const limit = pLimit(WRITES_AT_ONCE);
    const failures: unknown[] = [];
    const attempt = async (item: T): Promise<void> => {
      if (failures.length > 0) return;
      await this.proceed();
      await work(item);
      if (step) step.done++;
      if (performance.now() - this.savedAt > SAVE_EVERY_MS) await this.save();
    };
    await Promise.all(items.map((item) => limit(() => attempt(item).catch((error: unknown) => failures.push(error)))));
    if (failures.length > 0) throw failures[0];
  }

  note(text: string): void {
    if (!this.journal.notes.includes(text)) this.journal.notes.push(text);
  }

  /** One write at a time, so that an older journal never lands on a newer one. */
  async save(): Promise<void> {
    this.savedAt = performance.now();
    const write = async (): Promise<void> => {
      await this.lock.ensure();
      await saveJournal(this.client, this.journal);
    };
    await (this.saving = this.saving.then(write, write));
    this.admin.onProgress?.(this.journal);
  }

  private get step(): StepRecord | undefined {
    return this.journal.steps.find(({ state }) => state === 'running');
  }
}
