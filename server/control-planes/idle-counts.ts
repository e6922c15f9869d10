import { maxIdleOf } from '@/lib/classes/limits';
import { messageOf } from '@/lib/errors';
import { pathOf } from '@/lib/schemas/control-plane';
import {
  afterBeat,
  beatOf,
  CLOCK_FORMAT,
  IDLE_FORMAT,
  isTicking,
  precisionOf,
  type IdleClock,
  type IdleCount,
} from '@/lib/schemas/idle';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import type { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';
import { sleep } from '../process/timing';

const LOOK_EVERY_MS = 500;

/** Stores the uses of control planes whose class limits idleness, and gives the fleet their counts. */
export class IdleCounts {
  readonly records: RecordStore<IdleCount>;
  private readonly clock: RecordStore<IdleClock>;
  /** The cluster paths with a use that is not stored yet. The queue tries until it is. */
  private readonly unstored = new Set<string>();
  private readonly queue: WorkQueue;

  constructor(
    private readonly manager: Manager,
    private readonly notices: NoticeHub,
  ) {
    const feature = 'Expiring idle control planes';
    this.records = new RecordStore(manager, IDLE_FORMAT, { feature });
    this.clock = new RecordStore(manager, CLOCK_FORMAT, { feature });
    this.queue = new WorkQueue('storing a use', (path) => this.storeUse(path), {
      signal: manager.signal,
      concurrency: 8,
    });
    this.records.cache.subscribe((next, previous) => {
      const record = next ?? previous;
      if (record) this.supply(this.records.idOf(record));
    });
    this.clock.cache.subscribe((next, previous) => {
      if (next?.content?.since === previous?.content?.since) return;
      for (const record of this.records.cache.values()) this.supply(this.records.idOf(record));
    });
    manager.lead((term) => this.keepTime(term));
  }

  /** For every request, so it does nothing unless the stored use has become old. */
  noteUse(controlPlane: ControlPlane): void {
    if (this.records.cache.size === 0) return;
    const path = pathOf(controlPlane);
    const count = this.records.cached(path)?.content;
    if (!count || Date.now() - count.activeAt < precisionOf(count.maxIdle) || this.unstored.has(path)) return;
    this.unstored.add(path);
    this.queue.add(path);
  }

  /** The count as the API server has it, or undefined if a use could be missing from it. */
  async trusted(path: string): Promise<IdleCount | undefined> {
    const [count, clock] = await Promise.all([this.records.read(path), this.clock.read('')]);
    const isSure = isTicking(clock, Date.now()) && !this.unstored.has(path) && !this.manager.watches.isStale;
    return isSure ? sinceDowntime(count, clock) : undefined;
  }

  private async storeUse(path: string): Promise<void> {
    await this.records.change(path, (count) => count && { ...count, activeAt: Math.max(count.activeAt, Date.now()) });
    this.unstored.delete(path);
  }

  private supply(path: string): void {
    const { fleet } = this.manager;
    const count = sinceDowntime(this.records.cached(path)?.content, this.clock.cached('')?.content);
    if (count) fleet.idleCounts.set({ metadata: { name: path }, ...count });
    else fleet.idleCounts.delete({ name: path });
    for (const { metadata } of fleet.usersOfPath(path))
      this.notices.publish({ topic: 'control-plane', namespace: metadata.namespace, name: metadata.name });
  }

  /** A beat is a write like that of a use, so a gap in the beats also shows a time when uses could not be stored. */
  private async keepTime(term: AbortSignal): Promise<void> {
    const { fleet, watches } = this.manager;
    for (let beatAt = 0; !term.aborted; await sleep(LOOK_EVERY_MS, term)) {
      const limits = [...fleet.classes.values()].flatMap((each) => maxIdleOf(each) || []);
      const beatMs = beatOf(Math.min(...limits));
      const canSeeUse = watches.guardsAreCurrent && !watches.isSilent && this.records.isCurrent;
      if (limits.length === 0 || !canSeeUse || Date.now() - beatAt < beatMs) continue;
      beatAt = Date.now();
      await this.clock
        .change('', (clock) => afterBeat(clock, beatMs, Date.now()))
        .catch((error: unknown) => log.warn('cannot count idle time', { cause: messageOf(error) }));
    }
  }
}

function sinceDowntime(count: IdleCount | undefined, clock: IdleClock | undefined): IdleCount | undefined {
  return count && clock && { ...count, activeAt: Math.max(count.activeAt, clock.since) };
}
