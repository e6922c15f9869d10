import { messageOf } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { Listeners } from '@/lib/listeners';
import { memoize } from '@/lib/memoize';
import type { Measurement } from '@/lib/meter/api';
import {
  entryOf,
  holdsType,
  measurementOf,
  METER_FORMAT,
  shardOf,
  typesHeld,
  typesLike,
  withEntry,
  withLastKnown,
  type Entry,
} from '@/lib/meter/record';
import { isMeasurable, mayChangeSize, nextInRound } from '@/lib/meter/when';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Admitted } from '../access/proxy/policy';
import type { Manager } from '../cluster/manager';
import type { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import { childOf, sleep } from '../process/timing';
import { checkedAccess, type EntryServices } from '../shared-server/access';
import { measureInside } from '../snapshots/measure';
import { Lane, pacer, type Budget, type Pace } from './lane';

/** The first two are for each replica. Only the leader makes the round. */
const BUDGETS = {
  prompt: { requestsPerSecond: 50, burst: 500, settleMs: 0, rest: { ms: 1_000, times: 1 } },
  written: { requestsPerSecond: 40, burst: 500, settleMs: 2_000, rest: { ms: 10_000, times: 4 } },
  round: { requestsPerSecond: 10, burst: 500 },
} satisfies Record<string, Partial<Budget>>;
const ROUND_PAUSE_MS = { busy: 1_000, idle: 5_000 };
const LONGEST_VISIT_MS = 5 * 60_000;

const decoded = memoize(measurementOf);

/**
 * How much each control plane stores. A replica measures after the writes that it has served, and the leader goes
 * round for those that bypass Planedeck. It connects directly and not through the proxy, so measuring is no use.
 */
export class Meter {
  /** Told on every replica of a control plane's new measurement. */
  readonly changes = new Listeners<[controlPlane: ControlPlane]>();
  private readonly shards: RecordStore<Entry[]>;
  private readonly entries = new Map<string, Entry>();
  private readonly controlPlanes = new Map<string, ControlPlane>();
  private readonly lanes: Record<'prompt' | 'written', Lane>;
  private readonly writes = new KeyedLimit(1);

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
    private readonly entry: EntryServices,
  ) {
    this.shards = new RecordStore(manager, METER_FORMAT, { feature: 'Measuring control planes' });
    this.shards.cache.subscribe((next, previous) => this.takeIn(next?.content ?? [], previous?.content ?? []));
    manager.fleet.controlPlanes.subscribe((next, previous) => {
      if (previous) this.controlPlanes.delete(previous.metadata.uid ?? '');
      if (next) this.controlPlanes.set(next.metadata.uid ?? '', next);
    });
    this.changes.add(({ metadata: { namespace, name } }) =>
      notices.publish({ topic: 'control-plane', namespace, name }),
    );

    const work = {
      tenantOf: (uid: string) => this.controlPlanes.get(uid)?.metadata.namespace || uid,
      measure: (uid: string, pace: Pace) => this.measure(uid, pace, manager.signal),
    };
    this.lanes = {
      prompt: new Lane(BUDGETS.prompt, work, manager.signal),
      written: new Lane(BUDGETS.written, work, manager.signal),
    };
    entry.sharedServer.explorer.written.add((uid) => this.lanes.written.ask(uid));
    manager.lead((term) => this.goRound(term));
    manager.sweep(() => this.forgetDeleted());
  }

  /** From memory. Undefined unless the control plane that has this name now was itself measured, at this path. */
  of(ref: Ref, path: string): Measurement | undefined {
    const entry = this.entryFor(ref, path);
    return entry && decoded(entry);
  }

  /** Undefined if that is not known. */
  holds(ref: Ref, path: string, type: string): boolean | undefined {
    return holdsType(this.entryFor(ref, path), type);
  }

  typesHeld(ref: Ref, path: string): string[] {
    return typesHeld(this.entryFor(ref, path));
  }

  typesLike(ref: Ref, path: string, type: string): string[] {
    return typesLike(this.entryFor(ref, path), type);
  }

  /** Has a measurement begin as soon as the budget allows. It is cheap enough to call for every request. */
  measureSoon({ metadata }: ControlPlane): void {
    this.lanes.prompt.ask(metadata.uid ?? '');
  }

  noteRequest({ asked, grant, controlPlane }: Admitted, status: number): void {
    if (mayChangeSize(asked, status, grant)) this.lanes.written.ask(controlPlane.metadata.uid ?? '');
  }

  private entryFor(ref: Ref & { uid?: string }, path: string): Entry | undefined {
    const entry = this.entries.get(ref.uid ?? this.manager.fleet.controlPlanes.get(ref)?.metadata.uid ?? '');
    return entry?.path === path ? entry : undefined;
  }

  private takeIn(next: Entry[], previous: Entry[]): void {
    const before = new Map(previous.map(({ uid, at }) => [uid, at]));
    for (const { uid } of previous) this.entries.delete(uid);
    for (const entry of next) this.entries.set(entry.uid, entry);
    for (const { uid, at } of next) {
      const controlPlane = before.get(uid) !== at && this.controlPlanes.get(uid);
      if (controlPlane) this.changes.emit(controlPlane);
    }
  }

  private async measure(uid: string, pace: Pace, stop: AbortSignal): Promise<void> {
    const controlPlane = this.controlPlanes.get(uid);
    if (!controlPlane || !isMeasurable(controlPlane) || !this.manager.service.canWrite) return;
    const access = await checkedAccess(this.entry, controlPlane);
    const subject = { uid, path: pathOf(controlPlane), at: Date.now() };
    const sizes = await access.explorer.visit({ ...access, pace }, measureInside, LONGEST_VISIT_MS, stop);
    await this.change(shardOf(uid), (shard) => {
      const earlier = shard.find((each) => each.uid === uid && each.path === subject.path);
      return withEntry(shard, entryOf(subject, withLastKnown(sizes, earlier)), Date.now());
    });
  }

  private change(id: string, change: (shard: Entry[]) => Entry[]): Promise<unknown> {
    return this.writes.run(id, () => this.shards.change(id, (shard = []) => change(shard)));
  }

  private async goRound(term: AbortSignal): Promise<void> {
    const pace = pacer(BUDGETS.round, childOf(term).signal);
    const triedAt = new Map<string, number>();
    const underWay = new Set<string>();
    while (!term.aborted) {
      for (const uid of triedAt.keys()) if (!this.controlPlanes.has(uid)) triedAt.delete(uid);
      const state = { measured: this.entries, triedAt, underWay, now: Date.now() };
      const next = this.shards.isCurrent ? nextInRound(this.controlPlanes.values(), state) : undefined;
      if (next) {
        const { uid = '', namespace = '', name } = next.metadata;
        triedAt.set(uid, Date.now());
        underWay.add(namespace);
        void this.measure(uid, pace, term)
          .catch(
            (error: unknown) =>
              term.aborted || log.info('cannot measure a control plane', { namespace, name, cause: messageOf(error) }),
          )
          .finally(() => underWay.delete(namespace));
      }
      await sleep(underWay.size > 0 ? ROUND_PAUSE_MS.busy : ROUND_PAUSE_MS.idle, term);
    }
  }

  private async forgetDeleted(): Promise<void> {
    const exists = ({ uid }: Entry): boolean => this.controlPlanes.has(uid);
    for (const record of this.shards.readable())
      if (this.manager.watches.guardsAreCurrent && !record.content.every(exists))
        await this.change(this.shards.idOf(record), (shard) => shard.filter(exists));
  }
}
