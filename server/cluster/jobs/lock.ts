import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { z } from 'zod';
import { AppError } from '@/lib/errors';
import { jobLabelSchema, type JobLabel } from '@/lib/jobs/api';
import type { Lease } from '@/lib/kube/core';
import { isRenewed } from '@/lib/kube/lease';
import type { ObjectMeta, Ref } from '@/lib/kube/object';
import { LEASES } from '@/lib/kube/resources';
import type { ErrorCode } from '@/lib/problems/catalogue';
import type { KubeClient } from '../../kube/client';
import { ignoring, isKubeError, retryOnConflict } from '../../kube/errors';
import { LeaseHolder } from '../../kube/lease';
import { DEFAULT_TIMEOUT_MS } from '../../kube/transport';
import { sleep } from '../../process/timing';

const LOCK_MS = 20_000;
const RENEW_EVERY_MS = 2_000;
/** A write that is sent within this long of a renewal has ended, one way or another, before the lock can expire. */
const TRUSTED_FOR_MS = LOCK_MS - DEFAULT_TIMEOUT_MS;
/** By then a live holder has stopped, and the lock of a dead one has run out. */
export const STOPS_WITHIN_MS = LOCK_MS + 5_000;

/** Each of these names the holder that it is about, so that it does not apply to the next one. */
const JOB_ANNOTATION = 'planedeck.dev/job';
const CANCEL_ANNOTATION = 'planedeck.dev/cancel';
const cancelSchema = z.object({ by: z.string() });

export interface LockType {
  /** The Lease that the job's driver holds. */
  lock: ObjectMeta;
  /** The code for finding the lock taken. */
  busy: ErrorCode;
  /** The message for that, if it should name the job that holds the lock. */
  describeHolder?(job: JobLabel | undefined): string;
  /** The record's name is the word for such a job in messages. */
  journal: { record: string };
  /** The Lease is deleted with each release, since there could otherwise be one for every control plane. */
  isTransient?: boolean;
}

function annotationFor<T>(lease: Lease | undefined, key: string, schema: z.ZodType<T>): T | undefined {
  try {
    const value = JSON.parse(lease?.metadata.annotations?.[key] ?? '') as { holder?: string };
    return value.holder === lease?.spec?.holderIdentity ? schema.parse(value) : undefined;
  } catch {
    return undefined;
  }
}

/** The job whose process is renewing this Lease. */
export function jobHolding(lease: Lease | undefined): JobLabel | undefined {
  return lease && isRenewed(lease, Date.now()) ? annotationFor(lease, JOB_ANNOTATION, jobLabelSchema) : undefined;
}

/** The Lease, if some process is holding it right now. */
export async function heldLease(client: KubeClient, lock: Ref): Promise<Lease | undefined> {
  const lease = await client.get(LEASES, lock);
  return lease && isRenewed(lease, Date.now()) ? lease : undefined;
}

export async function isLocked(client: KubeClient, { lock }: Pick<LockType, 'lock'>): Promise<boolean> {
  return (await heldLease(client, lock)) !== undefined;
}

/**
 * Asks the holder of a Lease to stop, and resolves once it has let go. The holder reads the request with its next
 * renewal, so this reaches any replica and `planedeck migrate` alike.
 */
export async function cancelHolder(client: KubeClient, { metadata, spec }: Lease, by: string): Promise<void> {
  const holder = spec?.holderIdentity;
  const annotations = { [CANCEL_ANNOTATION]: JSON.stringify({ holder, by }) };
  await client.patch(LEASES, metadata, { metadata: { annotations } }).catch(ignoring(404));
  const deadline = Date.now() + STOPS_WITHIN_MS;
  while ((await heldLease(client, metadata))?.spec?.holderIdentity === holder) {
    if (Date.now() > deadline) throw notStoppedYet();
    await sleep(200);
  }
}

export const notStoppedYet = (): AppError =>
  new AppError('Unavailable', 'The job has been told to stop, and has not stopped yet. Look at it again in a moment.');

/** It is worded from the Lease that caused it, since a second look may come after the holder has let go. */
function refusalFor(lease: Lease, { busy, journal, describeHolder }: LockType): AppError {
  const named = describeHolder?.(annotationFor(lease, JOB_ANNOTATION, jobLabelSchema));
  return new AppError(busy, named ?? `Another ${journal.record} is running, and only one can at a time.`);
}

/** Lets one process at a time drive a job. The lock of a process that died runs out by itself. */
export class JobLock {
  private readonly cancellation = new AbortController();
  /** Aborts when somebody cancels the job. */
  readonly cancelled = this.cancellation.signal;
  cancelledBy: string | undefined;
  private renewal: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(
    private readonly client: KubeClient,
    private readonly holder: LeaseHolder,
    private readonly type: LockType,
  ) {
    setMaxListeners(0, this.cancelled);
  }

  /** Waits out a dead holder, and refuses as soon as the holder shows a sign of life. */
  static async take(client: KubeClient, type: LockType, job?: JobLabel): Promise<JobLock> {
    const terms = { holderIdentity: randomUUID(), leaseDurationSeconds: LOCK_MS / 1000 };
    const label = job && { [JOB_ANNOTATION]: JSON.stringify({ ...job, holder: terms.holderIdentity }) };
    const metadata = { ...type.lock, annotations: { ...type.lock.annotations, ...label } };
    const holder = new LeaseHolder(client, metadata, terms);
    let first: string | undefined;
    const isFree = (lease: Lease | undefined, unchangedMs: number): boolean => {
      if (!lease?.spec?.holderIdentity) return true;
      const { resourceVersion } = lease.metadata;
      if ((first ??= resourceVersion) !== resourceVersion) throw refusalFor(lease, type);
      // Clocks may disagree, so a Lease that looks expired is still watched for longer than a renewal takes.
      return unchangedMs >= (isRenewed(lease, Date.now()) ? LOCK_MS : RENEW_EVERY_MS * 1.5);
    };
    const hold = (): Promise<boolean> =>
      holder.hold(isFree).catch((error: unknown) => {
        if (!isKubeError(error, 409)) throw error;
        // Another process wrote first, which is a sign of life. The next look says who that was, or finds it gone.
        first = '';
        return false;
      });
    while (!(await hold())) await sleep(250);

    const lock = new JobLock(client, holder, type);
    // A renewal that fails is noticed by `ensure`, before the next write.
    lock.timer = setInterval(() => void lock.renew().catch(() => undefined), RENEW_EVERY_MS);
    return lock;
  }

  /** Call before every write. After an outage it carries on only if nobody took the lock meanwhile. */
  async ensure(): Promise<void> {
    if (this.holder.msSinceRenewal > TRUSTED_FOR_MS) await this.renew();
  }

  /** Runs `work`, and then releases the lock. */
  async during<T>(work: (lock: JobLock) => Promise<T>): Promise<T> {
    try {
      return await work(this);
    } finally {
      await this.release();
    }
  }

  async release(): Promise<void> {
    const { client, holder, type } = this;
    clearInterval(this.timer);
    await this.renewal?.catch(() => undefined);
    // That renewal's reply may have been lost, and with it the version that a release has to name.
    await retryOnConflict(async () => {
      const lease = await client.get(LEASES, type.lock);
      if (!lease || !holder.isHolderOf(lease)) return;
      if (type.isTransient) await client.delete(LEASES, lease.metadata);
      else await client.update(LEASES, { ...lease, spec: { holderIdentity: '' } });
    }).catch(() => undefined);
    holder.forget();
  }

  private renew(): Promise<void> {
    const { busy, journal } = this.type;
    return (this.renewal ??= retryOnConflict(async () => {
      if (!(await this.holder.hold(() => false)))
        throw new AppError(busy, `Another process has taken over this ${journal.record}.`);
      this.cancelledBy ??= annotationFor(this.holder.held, CANCEL_ANNOTATION, cancelSchema)?.by;
      if (this.cancelledBy !== undefined)
        this.cancellation.abort(new AppError('Cancelled', `It was cancelled by ${this.cancelledBy}.`));
    }).finally(() => (this.renewal = undefined)));
  }
}
