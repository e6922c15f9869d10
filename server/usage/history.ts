import { setImmediate } from 'node:timers/promises';
import { messageOf } from '@/lib/errors';
import { groupBy } from '@/lib/group-by';
import type { KubeObject } from '@/lib/kube/object';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import { inheritedDetail } from '@/lib/tenants/tree';
import { applyChanges, condensed, relinked, type Change } from '@/lib/usage/changes';
import { firstDayAt, secondsOf } from '@/lib/usage/days';
import { Ledger, type Book } from '@/lib/usage/ledger';
import {
  CLOCK_FORMAT,
  SHARD_FORMAT,
  shardOf,
  shardsOf,
  type Account,
  type AccountRef,
  type Clock,
} from '@/lib/usage/record';
import { survey, type Running } from '@/lib/usage/survey';
import { Batches } from '../cluster/batches';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';
import type { Meter } from '../meter/meter';
import { log } from '../process/log';
import { mapAtOnce, sleep } from '../process/timing';

/** A replica writes at most this many shards each time, those that have waited longest first. */
const FLUSH = { everyMs: 10_000, shards: 8 };
const LAST_FLUSH_MS = 5_000;
const SURVEY_EVERY_MS = 60_000;
const SURVEY_RETRY_MS = 1_000;
/** A size that has changed is stored again by one survey in this many. */
const SURVEYS_PER_SIZE = 15;

export const nowInSeconds = (): number => Math.floor(Date.now() / 1000);

/** Those in Planedeck's own namespace exist for a moment, to purge retained data. */
export const isCounted = ({ metadata }: KubeObject): boolean => metadata.namespace !== STATE_NAMESPACE;

/**
 * Thirty days of what each control plane has used. Every replica stores the requests that it served and the deletions
 * that it saw. The leader adds new control planes, their sizes, and the deletions that nobody saw.
 */
export class UsageHistory {
  private readonly shards: RecordStore<Account[]>;
  private readonly clocks: RecordStore<Clock>;
  private readonly ledger = new Ledger(firstDayAt(nowInSeconds()));
  private readonly unreadable = new Set<string>();
  private readonly counts = new Map<ControlPlane, { requests: number; errors: number }>();
  private readonly ended: Change[] = [];
  private readonly batches = new Batches<Change[]>(
    (earlier, later) => [condensed([...earlier, ...later].flat())],
    (id, changes) => this.write(id, changes.flat()),
  );
  /** When the fleet's cache was last known to be current. */
  private currentAt = 0;

  constructor(
    private readonly manager: Manager,
    private readonly meter: Pick<Meter, 'of'>,
  ) {
    this.shards = new RecordStore(manager, SHARD_FORMAT, { feature: 'The history of usage' });
    this.clocks = new RecordStore(manager, CLOCK_FORMAT, { feature: 'Counting control-plane hours' });
    this.shards.cache.subscribe((next, previous) => {
      const record = next ?? previous;
      const id = record ? this.shards.idOf(record) : '';
      this.ledger.put(id, next?.content);
      if (next && !next.content) this.unreadable.add(id);
      else this.unreadable.delete(id);
    });
    manager.fleet.controlPlanes.subscribe((next, previous) => this.noteEnd(next, previous));
    manager.run((signal) => this.keepFlushing(signal));
    manager.lead((term) => this.keepSurveying(term));
  }

  get clock(): Clock | undefined {
    return this.clocks.cached('')?.content;
  }

  /** Of every namespace, by `accountKey`. The caller has to pick those that its reader may see. */
  books(now: number): ReadonlyMap<string, Book> {
    return this.ledger.from(firstDayAt(now));
  }

  isKnown(namespace: string): boolean {
    return this.unreadable.size === 0 || !shardsOf(namespace).some((id) => this.unreadable.has(id));
  }

  /** Empty if it has none. Undefined if that can no longer be told, as when the tenant is being deleted. */
  costCentreOf({ namespace, uid }: AccountRef): string | undefined {
    const { forest, namespaces } = this.manager.fleet;
    const metadata = namespaces.get({ name: namespace })?.metadata;
    if (metadata?.uid !== uid || metadata.deletionTimestamp || !forest.stored.isReadable) return undefined;
    return inheritedDetail(forest.tree, forest.tenant(namespace)?.name, 'costCentre') ?? '';
  }

  /** Called for every request through the proxy, so all else waits for the flush. */
  count(controlPlane: ControlPlane, status: number): void {
    let counts = this.counts.get(controlPlane);
    if (!counts) this.counts.set(controlPlane, (counts = { requests: 0, errors: 0 }));
    counts.requests++;
    if (status >= 400) counts.errors++;
  }

  /** Never rejects. What cannot be stored for an outage waits for the next time. */
  flush(shards?: number): Promise<void> {
    const at = nowInSeconds();
    const counted = [...this.counts].flatMap(([controlPlane, counts]): Change[] => {
      const subject = this.subjectOf(controlPlane);
      return subject ? [{ ...subject, kind: 'counted', at, ...counts }] : [];
    });
    this.counts.clear();
    const changes = counted.concat(this.ended.splice(0));
    if (this.manager.service.canWrite)
      for (const [id, own] of groupBy(changes, (each) => shardOf(each.namespace, 'name' in each ? each.name : '')))
        this.batches.add(id, own);
    return this.batches.flushAll(shards);
  }

  /** For namespaces that were restored. `uids` has each new UID by the earlier one. It can be repeated. */
  async relink(uids: ReadonlyMap<string, string>): Promise<void> {
    const concerned = this.shards.readable().filter(({ content }) => content.some(({ uid }) => uids.has(uid)));
    const ids = this.shards.isCurrent ? concerned.map((record) => this.shards.idOf(record)) : shardsOf('');
    await mapAtOnce(FLUSH.shards, ids, (id) =>
      this.shards.change(id, (shard) => shard && relinked(shard, uids, nowInSeconds())),
    );
  }

  private write(id: string, changes: Change[]): Promise<unknown> {
    return this.shards.change(id, (shard = []) => applyChanges(shard, changes, nowInSeconds()));
  }

  /** Undefined if it has gone and so has its namespace. A newer namespace of that name must not learn of it. */
  private subjectOf({ metadata }: ControlPlane): (AccountRef & { name: string; costCentre?: string }) | undefined {
    const { namespace = '', name, creationTimestamp = '' } = metadata;
    if (!isCounted({ metadata })) return undefined;
    if (!namespace) return { namespace, uid: '', name };
    const { namespaces, controlPlanes } = this.manager.fleet;
    const { uid, creationTimestamp: madeAt = '' } = namespaces.get({ name: namespace })?.metadata ?? {};
    const cached = controlPlanes.get(metadata)?.metadata;
    const exists = cached?.uid === metadata.uid && !cached?.deletionTimestamp && this.seesFleet;
    if (!uid || (madeAt > creationTimestamp && !exists)) return undefined;
    return { namespace, uid, name, costCentre: this.costCentreOf({ namespace, uid }) };
  }

  private noteEnd(next: ControlPlane | undefined, previous: ControlPlane | undefined): void {
    if (!previous || previous.metadata.deletionTimestamp) return;
    const isSame = next?.metadata.uid === previous.metadata.uid;
    const deletedAt = isSame ? next?.metadata.deletionTimestamp : undefined;
    const subject = (!isSame || deletedAt) && this.subjectOf(previous);
    if (!subject) return;
    // A new list does not say when it went, so it is not counted for the time of the outage.
    const noticedAt = this.manager.watches.guardsAreCurrent ? nowInSeconds() : this.currentAt;
    const from = secondsOf(previous.metadata.creationTimestamp);
    const to = Math.max(from, deletedAt ? secondsOf(deletedAt) : noticedAt);
    this.ended.push({ ...subject, kind: 'ended', from, to });
  }

  private get seesFleet(): boolean {
    const { watches } = this.manager;
    return watches.guardsAreCurrent && !watches.isSilent;
  }

  private async keepFlushing(signal: AbortSignal): Promise<void> {
    for (; !signal.aborted; await sleep(FLUSH.everyMs, signal)) {
      if (this.seesFleet) this.currentAt = nowInSeconds();
      // After midnight this sums the history again, so that no request has to.
      this.books(nowInSeconds());
      await this.flush(FLUSH.shards);
    }
    const flushed = new AbortController();
    void this.flush().then(() => flushed.abort());
    await sleep(LAST_FLUSH_MS, flushed.signal);
  }

  private async keepSurveying(term: AbortSignal): Promise<void> {
    for (let round = 0; !term.aborted;) {
      const isReady = this.seesFleet && this.shards.isCurrent && this.clocks.isCurrent;
      if (isReady)
        await this.survey(round, term).then(
          () => round++,
          (error: unknown) => term.aborted || log.warn('cannot store usage', { cause: messageOf(error) }),
        );
      await sleep(isReady ? SURVEY_EVERY_MS : SURVEY_RETRY_MS, term);
    }
  }

  private async survey(round: number, term: AbortSignal): Promise<void> {
    const now = nowInSeconds();
    const { controlPlanes, claims } = this.manager.fleet;
    const byShard = groupBy([...controlPlanes.values()].filter(isCounted), ({ metadata }) =>
      shardOf(metadata.namespace ?? '', metadata.name),
    );
    const circumstances = {
      now,
      seenAt: this.clock?.seenAt ?? 0,
      refreshesSizes: round % SURVEYS_PER_SIZE === 0,
      costCentreOf: (account: AccountRef) => this.costCentreOf(account),
    };
    const runningIn = (id: string): Running[] =>
      (byShard.get(id) ?? []).flatMap(({ metadata: listed }) => {
        // It may have gone while the earlier shards had their turn.
        const controlPlane = controlPlanes.get(listed);
        if (!controlPlane || controlPlane.metadata.deletionTimestamp) return [];
        const { namespace, namespaceUid: uid, name } = claims.holderFor(listed);
        const from = secondsOf(controlPlane.metadata.creationTimestamp);
        const size = this.meter.of(listed, pathOf(controlPlane));
        return namespace && !uid ? [] : [{ namespace, uid, name, from, size }];
      });

    // Deletions that this replica saw go first, since it knows their time better.
    await this.flush(0);
    for (const id of new Set([...byShard.keys(), ...this.shards.readable().map((each) => this.shards.idOf(each))])) {
      term.throwIfAborted();
      if (this.unreadable.has(id)) continue;
      const changes = survey(this.shards.cached(id)?.content ?? [], runningIn(id), circumstances);
      // What went while no replica ran has to be stored before the clock moves on, or it would get that time too.
      if (round === 0 && changes.some(({ kind }) => kind === 'vanished')) await this.write(id, changes);
      else if (changes.length > 0) this.batches.add(id, changes);
      await setImmediate();
    }
    await this.clocks.change('', (clock) => ({ since: clock?.since ?? now, seenAt: now }));
  }
}
