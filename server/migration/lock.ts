import { randomUUID } from 'node:crypto';
import { AppError } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import { LEASES } from '@/lib/kube/resources';
import { isRenewed } from '@/lib/migration/operator';
import { recordMeta } from '@/lib/state';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { ignoring, retryOnConflict } from '../kube/errors';
import { microTime } from '../kube/lease';
import { DEFAULT_TIMEOUT_MS } from '../kube/transport';
import { sleep } from '../process/timing';

const METADATA = recordMeta({ record: 'migration-lock', version: '1' }, 'planedeck-migration');
const LOCK_MS = 20_000;
const RENEW_EVERY_MS = 2_000;
/** A write that is sent within this long of a renewal has ended, one way or another, before the lock can expire. */
const TRUSTED_FOR_MS = LOCK_MS - DEFAULT_TIMEOUT_MS;

const taken = (message: string): AppError => new AppError('MigrationInProgress', message);

/** Whether some process is driving a migration right now. */
export async function isLocked(client: KubeClient): Promise<boolean> {
  const lease = await client.get(LEASES, METADATA);
  return lease !== undefined && isRenewed(lease, Date.now());
}

/** Lets one process drive migrations at a time. That of a process that died runs out by itself. */
export class MigrationLock {
  private readonly identity = randomUUID();
  private renewedAt = performance.now();
  private renewal: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;

  private constructor(private readonly client: KubeClient) {}

  /** Waits out a dead holder, and refuses as soon as the holder shows a sign of life. */
  static async take(client: KubeClient): Promise<MigrationLock> {
    const lock = new MigrationLock(client);
    const found = await client.get(LEASES, METADATA);
    if (found?.spec?.holderIdentity) await lock.waitOut(found);

    const spec = lock.spec();
    const write = found
      ? client.update(LEASES, { ...found, spec })
      : createWithNamespace(client, LEASES, { metadata: METADATA, spec });
    if (!(await write.catch(ignoring(409)))) throw taken('Another migration has just started.');
    lock.renewedAt = performance.now();
    // A renewal that fails is noticed by `ensure`, before the next write.
    lock.timer = setInterval(() => void lock.renew().catch(() => undefined), RENEW_EVERY_MS);
    return lock;
  }

  /** Call before every write. After an outage it carries on only if nobody took the lock meanwhile. */
  async ensure(): Promise<void> {
    if (performance.now() - this.renewedAt > TRUSTED_FOR_MS) await this.renew();
  }

  async release(): Promise<void> {
    clearInterval(this.timer);
    await this.renewal?.catch(() => undefined);
    // If this fails the lock simply runs out.
    await this.write({ holderIdentity: '' }).catch(() => undefined);
  }

  /** Clocks may disagree, so a Lease that looks expired is still watched for longer than a renewal takes. */
  private async waitOut(found: Lease): Promise<void> {
    const began = performance.now();
    const watchedFor = (): number => performance.now() - began;
    while (watchedFor() < (isRenewed(found, Date.now()) ? LOCK_MS : RENEW_EVERY_MS * 1.5)) {
      await sleep(250);
      const now = await this.client.get(LEASES, METADATA);
      if (now?.metadata.resourceVersion === found.metadata.resourceVersion) continue;
      throw taken('Another migration is running, and only one can at a time.');
    }
  }

  private renew(): Promise<void> {
    const began = performance.now();
    return (this.renewal ??= this.write(this.spec())
      .then(() => void (this.renewedAt = began))
      .finally(() => (this.renewal = undefined)));
  }

  private write(spec: Lease['spec']): Promise<unknown> {
    return retryOnConflict(async () => {
      const lease = await this.client.get(LEASES, METADATA);
      if (lease?.spec?.holderIdentity === this.identity) return this.client.update(LEASES, { ...lease, spec });
      this.renewedAt = -Infinity;
      throw taken('Another process has taken over this migration.');
    });
  }

  private spec(): Lease['spec'] {
    return { holderIdentity: this.identity, leaseDurationSeconds: LOCK_MS / 1000, renewTime: microTime() };
  }
}
