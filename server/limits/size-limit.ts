import { LRUCache } from 'lru-cache';
import { jsonBytes } from '@/lib/fit';
import { qualifiedName } from '@/lib/kube/resources';
import { costOf, growthOf, mayExpand, sumOf, writeKindOf, type Amount, type WriteKind } from '@/lib/limits/cost';
import { limitsOn } from '@/lib/limits/limits-on';
import {
  EMPTY_ROOM,
  mayStayUntold,
  measuredRoom,
  shortageOf,
  unmeasured,
  withWrites,
  type Dated,
  type Room,
  type Shortage,
} from '@/lib/limits/room';
import { roomRefusal, unlistedRefusal, type ClassLimits } from '@/lib/limits/words';
import type { Measurement } from '@/lib/meter/api';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { PendingWrite } from '../access/proxy/pending-write';
import type { Admitted, ProxyPolicy } from '../access/proxy/policy';
import type { Manager } from '../cluster/manager';
import type { Meter } from '../meter/meter';
import { KeyedLimit } from '../process/keyed-limit';
import { atMost } from '../process/lru';
import type { Rooms } from './rooms';

/** Bodies that one replica reads into memory at once for one control plane. */
const WEIGHED_AT_ONCE = 16;
/** What this replica remembers is bounded by the number of control planes that were written to last. */
const REMEMBERED = atMost(100_000);
/** A refusal asks for a new measurement if the last is older, since room may have been made behind the proxy's back. */
const STALE_MS = 15_000;
/** How often a dry run shows what the server adds to a type's new objects. */
const SAMPLE_MS = 5_000;

/**
 * Holds each control plane to its class's objects and bytes. A write counts from when it is admitted until a
 * measurement includes it. A replica admits a hundredth of a limit on its own, and more only by compare-and-swap.
 */
export class SizeLimit implements ProxyPolicy {
  /** By cluster path, the writes that are not in its record. */
  private readonly untold = new LRUCache<string, Dated[]>(REMEMBERED);
  private readonly deletedAt = new LRUCache<string, number>(REMEMBERED);
  /** By cluster path, type and kind of write: how much larger than its estimate the last sampled object was. */
  private readonly surplus = new LRUCache<string, number>({ ...REMEMBERED, ttl: SAMPLE_MS });
  private readonly weighing = new KeyedLimit(WEIGHED_AT_ONCE);
  private readonly telling = new KeyedLimit(1);

  constructor(
    private readonly manager: Manager,
    private readonly rooms: Rooms,
    private readonly meter: Meter,
  ) {}

  admitWrite(admitted: Admitted, write: PendingWrite): Promise<void> | undefined {
    const { asked, grant, controlPlane } = admitted;
    const limits = limitsOn(this.manager.fleet, controlPlane);
    if (limits.maxBytes === undefined && limits.maxObjects === undefined) return undefined;
    const kind = writeKindOf(asked, write.contentType, grant.isControllers);
    return kind && this.weighing.run(pathOf(controlPlane), () => this.weigh(admitted, limits, kind, write));
  }

  noteRequest({ asked, controlPlane }: Admitted, status: number): void {
    if (status < 300 && asked.verb.startsWith('delete')) this.deletedAt.set(pathOf(controlPlane), Date.now());
  }

  private async weigh(admitted: Admitted, limits: ClassLimits, kind: WriteKind, write: PendingWrite): Promise<void> {
    const { asked, controlPlane } = admitted;
    const { group = '', resource = '' } = asked.target ?? {};
    const type = qualifiedName({ group, plural: resource });
    // Read first, so that a slow upload cannot be counted long before it arrives.
    const body = await write.read();
    const measured = this.measurementOf(controlPlane)?.types.find((each) => each.type === type);
    const charge = async (cost: Amount): Promise<Shortage | 'unlisted' | undefined> =>
      measured?.unlisted ? 'unlisted' : this.charge(controlPlane, limits, cost);

    const estimate = costOf(kind, body, type, write.contentType);
    const key = `${pathOf(controlPlane)} ${type} ${kind}`;
    const surplus = this.surplus.get(key);
    // An extension API server's types are never measured, and it might ignore a dry run.
    const isSampled =
      surplus === undefined &&
      limits.maxBytes !== undefined &&
      estimate.objects > 0 &&
      (measured ?? !group.includes('.'));
    const isChange = kind === 'upsert' || kind === 'change';
    let cost = { ...estimate, bytes: estimate.bytes + (surplus ?? 0) };

    const needsDryRun = isSampled || (kind !== 'bind' && mayExpand(body, write.contentType));
    const mayBeLess = isChange || Boolean(surplus);
    // A change that adds nothing passes even while the record cannot be read or written.
    if (mayBeLess && !needsDryRun && !(await charge(cost).catch(() => 'unknown'))) return;
    if (mayBeLess || needsDryRun) {
      // Its size is only an estimate. The server knows what it does add.
      const before = isChange ? await write.current() : undefined;
      const after = write.refusal ? undefined : await write.outcome();
      if (!after) return;
      cost = before ? { objects: 0, bytes: growthOf(before, after) } : { objects: 1, bytes: jsonBytes(after) };
      if (isSampled) this.surplus.set(key, Math.max(0, cost.bytes - estimate.bytes));
      if (cost.bytes === 0) return;
    }
    const shortage = await charge(cost);
    if (!shortage) return;

    const measuredAt = this.baseOf(controlPlane)?.at ?? 0;
    const hasDeleted = (this.deletedAt.get(pathOf(controlPlane)) ?? -Infinity) >= measuredAt;
    const mayClear = shortage === 'unlisted' || !shortage.isCertain || hasDeleted;
    if (mayClear || Date.now() - measuredAt > STALE_MS) this.meter.measureSoon(controlPlane);
    throw shortage === 'unlisted'
      ? unlistedRefusal(limits.className, type)
      : roomRefusal(limits, shortage, cost, mayClear);
  }

  /** Counts `cost` against the limits, or resolves to why it does not fit. */
  private async charge(controlPlane: ControlPlane, limits: ClassLimits, cost: Amount): Promise<Shortage | undefined> {
    const path = pathOf(controlPlane);
    const current = (room: Room): Room => measuredRoom(room, this.baseOf(controlPlane));
    const alone = (): { shortage?: Shortage } | undefined => {
      const room = current(this.rooms.at(path));
      const untold = unmeasured(this.untold.get(path) ?? [], room.base);
      const shortage = shortageOf(limits, room, untold, cost);
      if (shortage) return { shortage };
      if (!mayStayUntold(limits, sumOf([...untold, cost]))) return undefined;
      this.untold.set(path, withWrites(untold, [{ ...cost, at: Date.now() }]));
      return {};
    };
    // While the record is being written, nothing joins what this replica is about to call told.
    const decided = this.telling.sizeOf(path) === 0 ? alone() : undefined;
    if (decided) return decided.shortage;

    return this.telling.run(path, async () => {
      const meanwhile = alone();
      if (meanwhile) return meanwhile.shortage;
      const untold = this.untold.get(path) ?? [];
      let shortage: Shortage | undefined;
      await this.rooms.change(path, (stored = EMPTY_ROOM) => {
        const room = current(stored);
        shortage = shortageOf(limits, room, untold, cost);
        const added = [...unmeasured(untold, room.base), { ...cost, at: Date.now() }];
        return shortage ? undefined : { ...room, writes: withWrites(room.writes, added) };
      });
      if (!shortage) this.untold.delete(path);
      return shortage;
    });
  }

  private measurementOf(controlPlane: ControlPlane): Measurement | undefined {
    return this.meter.of(controlPlane.metadata, pathOf(controlPlane));
  }

  private baseOf(controlPlane: ControlPlane): Dated | undefined {
    const measured = this.measurementOf(controlPlane);
    return measured && { objects: measured.objects, bytes: measured.bytes, at: Date.parse(measured.measuredAt) };
  }
}
