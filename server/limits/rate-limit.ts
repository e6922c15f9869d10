import { randomUUID } from 'node:crypto';
import { levelNeeded, READ_VERBS } from '@/lib/access/request';
import { messageOf } from '@/lib/errors';
import { limitsOn } from '@/lib/limits/limits-on';
import { Bucket, BUSY_SHARE, MAX_WAIT_MS, otherRates, readableRate, shareOf, TELL_RATE_MS } from '@/lib/limits/rate';
import { EMPTY_ROOM } from '@/lib/limits/room';
import { rateRefusal } from '@/lib/limits/words';
import { pathOf } from '@/lib/schemas/control-plane';
import type { Admitted, ProxyPolicy } from '../access/proxy/policy';
import type { Manager } from '../cluster/manager';
import { log } from '../process/log';
import { mapAtOnce, sleep } from '../process/timing';
import type { Rooms } from './rooms';

/** By then a bucket is full again at any rate, so forgetting it gives nothing away. */
const FORGET_MS = 5 * 60_000;

interface Traffic {
  bucket: Bucket;
  limit: number;
  /** Since the other replicas were last told. */
  passed: number;
  lastAt: number;
}

/** Holds each control plane to its class's request rate, which the replicas that serve it share. */
export class RateLimit implements ProxyPolicy {
  private readonly replica = randomUUID();
  private readonly traffic = new Map<string, Traffic>();

  constructor(
    private readonly manager: Manager,
    private readonly rooms: Rooms,
  ) {
    // This writes on every replica, since each has its own requests to tell of.
    manager.run(async (signal) => {
      for (let since = performance.now(); !signal.aborted;) {
        await sleep(TELL_RATE_MS, signal);
        const seconds = (performance.now() - since) / 1000;
        since = performance.now();
        if (!signal.aborted) await this.tell(seconds);
      }
    });
  }

  pace({ asked, grant, controlPlane }: Admitted): Promise<void> | undefined {
    const { className, maxRequestRate } = limitsOn(this.manager.fleet, controlPlane);
    // The controllers pace themselves, and a tenant's flood must not keep them from finishing a deletion.
    if (maxRequestRate === undefined || grant.isControllers) return undefined;
    const [path, limit, now] = [pathOf(controlPlane), readableRate(maxRequestRate), performance.now()];
    const traffic = this.traffic.get(path) ?? { bucket: new Bucket(), limit, passed: 0, lastAt: now };
    this.traffic.set(path, traffic);
    traffic.limit = limit;
    traffic.lastAt = now;

    const others = otherRates(this.rooms.cached(path)?.content ?? EMPTY_ROOM, this.replica, Date.now());
    const isWrite =
      !READ_VERBS.includes(asked.verb) && !asked.verb.startsWith('delete') && levelNeeded(asked) !== 'view';
    const { wait, isTaken } = traffic.bucket.take(
      shareOf(limit, others),
      MAX_WAIT_MS[isWrite ? 'write' : 'other'],
      now,
    );
    if (!isTaken) throw rateRefusal(className, maxRequestRate, wait);
    traffic.passed++;
    return wait > 0 ? sleep(wait, this.manager.signal) : undefined;
  }

  private async tell(seconds: number): Promise<void> {
    const busy: { path: string; rate: number }[] = [];
    for (const [path, traffic] of this.traffic) {
      const rate = traffic.passed / seconds;
      traffic.passed = 0;
      if (rate >= traffic.limit * BUSY_SHARE) busy.push({ path, rate });
      if (performance.now() - traffic.lastAt > FORGET_MS) this.traffic.delete(path);
    }
    const { replica } = this;
    await mapAtOnce(8, busy, ({ path, rate }) =>
      this.rooms
        .change(path, (room = EMPTY_ROOM) => {
          const at = Date.now();
          return { ...room, rates: [...otherRates(room, replica, at), { replica, rate, at }] };
        })
        .catch((error: unknown) => log.warn('cannot share a request rate', { path, cause: messageOf(error) })),
    );
  }
}
