import { randomUUID } from 'node:crypto';
import { withProgress, type Coverage, type Gap } from '@/lib/access-history/coverage';
import { identityOf, type Held } from '@/lib/access-history/held';
import { ledgerIdOf, type Change, type Sight } from '@/lib/access-history/ledger';
import { earlierOf, isoTime, laterOf } from '@/lib/access-history/words';
import { messageOf } from '@/lib/errors';
import type { Records } from '../cluster/records';
import type { Watches } from '../cluster/watches';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import type { Ledgers, Numbered } from './ledgers';
import type { GrantSources, Holdings } from './sources';

/** A watch can have been dead for this long before that shows. */
const UNNOTICED_MS = 45_000;
/** A watch that has just resumed may still be delivering what it missed. */
const CATCH_UP_MS = 3_000;
const PROGRESS_EVERY_MS = 60_000;
/** This is what drops the grants of over a year ago from ledgers that are not otherwise written. */
const COMPARE_EVERY_MS = 6 * 3_600_000;
const MAX_WAITING = 20_000;

/** A ledger is written whole, so the larger it is, the longer its changes gather. */
const gatherMs = (bytes: number): number => Math.min(60_000, 1_000 + bytes / 4);

interface Parts {
  watches: Pick<Watches, 'stateChanges'>;
  sources: Pick<GrantSources, 'changes' | 'areCurrent' | 'read' | 'readAll'>;
  ledgers: Ledgers;
  coverage: Records<Coverage>;
}

/** For one term of the leader, notes when each grant begins and ends. It concludes nothing from a stale cache. */
export class GrantRecorder {
  private readonly id = randomUUID();
  private readonly queue: WorkQueue;
  /** By ledger, the changes that are not stored yet. */
  private readonly waiting = new Map<string, { changes: Numbered[]; dueAt: number }>();
  private readonly gaps: Gap[] = [];
  private count = 0;
  /** By source, what was last seen to hold. Undefined while the caches cannot be believed. */
  private known: Map<string, Held[]> | undefined;
  /** Up to when the caches could be believed, before the latest gap. */
  private seenUntil: string | undefined;
  private resumedAt = 0;
  private comparedAt = 0;

  constructor(
    private readonly parts: Parts,
    private readonly term: AbortSignal,
  ) {
    this.queue = new WorkQueue('recording access', (id) => this.store(id), { signal: term, concurrency: 2 });
    void this.run();
  }

  private async run(): Promise<void> {
    const { watches, sources, coverage } = this.parts;
    const { term } = this;
    for (; !term.aborted; await sleep(2_000, term)) {
      const record = await coverage.fetch('').catch(() => null);
      this.seenUntil = record?.content?.storedUntil;
      if (record !== null) break;
    }
    if (term.aborted) return;
    watches.stateChanges.add(() => this.checkSight(), term);
    sources.changes.add((source) => this.notice(source), term);
    this.checkSight();
    for (; !term.aborted; await sleep(PROGRESS_EVERY_MS, term)) {
      if (!this.known) continue;
      if (Date.now() - this.comparedAt > COMPARE_EVERY_MS) this.compareAll({ at: isoTime(Date.now()) });
      await this.storeProgress().catch((error: unknown) => {
        if (!term.aborted) log.warn('cannot store how far access is recorded', { cause: messageOf(error) });
      });
    }
  }

  private checkSight(): void {
    const now = Date.now();
    const canSee = this.parts.sources.areCurrent && this.parts.ledgers.isCurrent;
    if (canSee && !this.known) {
      this.resumedAt = now;
      this.gaps.push({ from: this.seenUntil, until: isoTime(now) });
      this.compareAll({ at: isoTime(now), after: this.seenUntil });
    } else if (!canSee && this.known) {
      this.known = undefined;
      if (now - this.resumedAt > UNNOTICED_MS) this.seenUntil = isoTime(now - UNNOTICED_MS);
    }
  }

  private compareAll(sight: Sight): void {
    const holdings = this.parts.sources.readAll();
    this.known = holdings.bySource;
    this.comparedAt = Date.now();
    for (const id of new Set([...this.parts.ledgers.ids(), ...holdings.byLedger.keys(), ...this.waiting.keys()]))
      this.add(id, allOf(id, holdings, sight));
  }

  private notice(source: string): void {
    const { known } = this;
    const shown = known && this.parts.sources.read(source);
    if (!known || !shown) return;
    const before = known.get(source) ?? [];
    if (before === shown.grants || before.length + shown.grants.length === 0) return;
    if (shown.grants.length > 0) known.set(source, shown.grants);
    else known.delete(source);

    const now = Date.now();
    const at = isoTime(now);
    const sight = { at, after: now - this.resumedAt < CATCH_UP_MS ? this.seenUntil : at };
    for (const grant of without(before, shown.grants))
      this.add(ledgerIdOf(grant), { ...sight, type: 'ended', grant, isUnlisted: shown.isPartial });
    for (const grant of without(shown.grants, before)) this.add(ledgerIdOf(grant), { ...sight, type: 'began', grant });
  }

  private add(id: string, change: Change): void {
    let batch = this.waiting.get(id);
    if (!batch) {
      batch = { changes: [], dueAt: performance.now() + gatherMs(this.parts.ledgers.sizeOf(id)) };
      this.waiting.set(id, batch);
      this.queue.add(id);
    }
    batch.changes.push({ ...change, number: ++this.count });
    if (batch.changes.length <= MAX_WAITING) return;
    // A ledger that cannot be written must not use up the memory. It will say that it lacks these changes.
    const all = allOf(id, this.parts.sources.readAll(), { at: change.at, after: batch.changes[0]?.after });
    batch.changes = [{ ...all, followsLoss: true, number: ++this.count }];
  }

  private async store(id: string): Promise<number | undefined> {
    const batch = this.waiting.get(id);
    if (!batch) return undefined;
    if (batch.dueAt > performance.now()) return batch.dueAt - performance.now();
    const upTo = this.count;
    await this.parts.ledgers.apply(id, [...batch.changes], this.id, this.term);
    batch.changes = batch.changes.filter(({ number }) => number > upTo);
    if (batch.changes.length === 0) return void this.waiting.delete(id);
    batch.dueAt = performance.now() + gatherMs(this.parts.ledgers.sizeOf(id));
    return 0;
  }

  /** The next leader takes every change that it finds to have come after `storedUntil`, so none that waits may be older. */
  private async storeProgress(): Promise<void> {
    const now = Date.now();
    let storedUntil = laterOf(isoTime(now - UNNOTICED_MS), this.seenUntil);
    for (const { changes } of this.waiting.values())
      for (const { after = '' } of changes) storedUntil = earlierOf(storedUntil, after);
    const gaps = [...this.gaps];
    await this.parts.coverage.change('', (stored) =>
      this.term.aborted ? undefined : withProgress(stored, gaps, storedUntil || undefined, now),
    );
    this.gaps.splice(0, gaps.length);
  }
}

export function allOf(id: string, holdings: Holdings, sight: Sight): Extract<Change, { type: 'all' }> {
  const { byLedger, unreadable, partial } = holdings;
  return { ...sight, type: 'all', grants: byLedger.get(id) ?? [], unreadable, partial };
}

function without(grants: Held[], others: Held[]): Held[] {
  const excluded = new Set(others.map(identityOf));
  return grants.filter((grant) => !excluded.has(identityOf(grant)));
}
