import { randomUUID } from 'node:crypto';
import { AppError } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import { isRenewed } from '@/lib/kube/lease';
import { LEASES } from '@/lib/kube/resources';
import type { KubeClient } from '../../kube/client';
import { isKubeError, retryOnConflict } from '../../kube/errors';
import { LeaseHolder } from '../../kube/lease';
import { DEFAULT_TIMEOUT_MS } from '../../kube/transport';
import { sleep } from '../../process/timing';
import type { JobType } from './type';

const LOCK_MS = 20_000;
const RENEW_EVERY_MS = 2_000;
/** A write that is sent within this long of a renewal has ended, one way or another, before the lock can expire. */
const TRUSTED_FOR_MS = LOCK_MS - DEFAULT_TIMEOUT_MS;

/** The part of a type of job that its lock needs. */
type Locked = Pick<JobType, 'lock' | 'busy'> & { journal: { record: string } };

/** Whether some process is driving a job of this type right now. */
export async function isLocked(client: KubeClient, { lock }: JobType): Promise<boolean> {
  const lease = await client.get(LEASES, lock);
  return lease !== undefined && isRenewed(lease, Date.now());
}

/** Lets one process at a time drive jobs of a type. That of a process that died runs out by itself. */
export class JobLock {
  private renewal: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly holder: LeaseHolder,
    private readonly type: Locked,
  ) {}

  /** Waits out a dead holder, and refuses as soon as the holder shows a sign of life. */
  static async take(client: KubeClient, type: Locked): Promise<JobLock> {
    const terms = { holderIdentity: randomUUID(), leaseDurationSeconds: LOCK_MS / 1000 };
    const holder = new LeaseHolder(client, type.lock, terms);
    const taken = (how: string): AppError => new AppError(type.busy, `Another ${type.journal.record} ${how}.`);
    let first: string | undefined;
    const isFree = (lease: Lease | undefined, unchangedMs: number): boolean => {
      const { resourceVersion = '' } = lease?.metadata ?? {};
      if ((first ??= resourceVersion) !== resourceVersion) throw taken('is running, and only one can at a time');
      if (!lease?.spec?.holderIdentity) return true;
      // Clocks may disagree, so a Lease that looks expired is still watched for longer than a renewal takes.
      return unchangedMs >= (isRenewed(lease, Date.now()) ? LOCK_MS : RENEW_EVERY_MS * 1.5);
    };
    try {
      while (!(await holder.hold(isFree))) await sleep(250);
    } catch (error) {
      throw isKubeError(error, 409) ? taken('has just started') : error;
    }

    const lock = new JobLock(holder, type);
    // A renewal that fails is noticed by `ensure`, before the next write.
    lock.timer = setInterval(() => void lock.renew().catch(() => undefined), RENEW_EVERY_MS);
    return lock;
  }

  /** Call before every write. After an outage it carries on only if nobody took the lock meanwhile. */
  async ensure(): Promise<void> {
    if (this.holder.msSinceRenewal > TRUSTED_FOR_MS) await this.renew();
  }

  async release(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal?.catch(() => undefined);
    // That renewal's reply may have been lost, and with it the version that a release has to name.
    await this.renew()
      .then(() => this.holder.release({ spec: {} }))
      .catch(() => undefined);
  }

  private renew(): Promise<void> {
    const { busy, journal } = this.type;
    return (this.renewal ??= retryOnConflict(async () => {
      if (await this.holder.hold(() => false)) return;
      throw new AppError(busy, `Another process has taken over this ${journal.record}.`);
    }).finally(() => (this.renewal = undefined)));
  }
}
