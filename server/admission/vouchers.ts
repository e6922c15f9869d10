import { LRUCache } from 'lru-cache';
import type { AdmissionRequest } from '@/lib/admission/review';
import { fingerprintOf } from '@/lib/admission/vouching';
import { messageOf } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import { LEASES } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import { Listeners } from '@/lib/listeners';
import { hasFormat, recordMeta, recordsOf, type RecordFormat } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { createWithNamespace } from '../kube/create';
import { ignoring } from '../kube/errors';
import { microTime } from '../kube/lease';
import { log } from '../process/log';
import { sleep } from '../process/timing';

const FORMAT: RecordFormat = { record: 'vouchers', version: '1' };
const LEASE = recordMeta(FORMAT, 'planedeck-vouchers');
const FINGERPRINTS = 'planedeck.dev/fingerprints';

/** The API server gives a write about this long, all its webhooks included. */
const GOOD_FOR_MS = 35_000;
/** How long a review waits for word from the replica that vouched for it. */
const PATIENCE_MS = 3_000;
/** However many writes tenants try, a replica writes the Lease no more often than this, and no larger. */
const BETWEEN_WRITES_MS = 25;
const MOST_IN_A_WRITE = 2_000;

/**
 * The writes that the API server has just vouched for; see lib/admission/vouching.ts. Its next call may reach another
 * replica, so each passes on what it hears through one Lease. That holds only the latest batch: a watch delivers every
 * version, and each replica remembers them.
 */
export class Vouchers {
  private readonly known = new LRUCache<string, true>({ max: 100_000, ttl: GOOD_FOR_MS });
  private readonly arrivals = new Listeners();
  private readonly unshared: string[] = [];
  private isSharing = false;

  constructor(private readonly manager: Manager) {
    const leases = new Store<Lease>();
    manager.watches.add(LEASES, leases, { feature: 'The admission webhook on several replicas', ...recordsOf(FORMAT) });
    leases.subscribe((next) => {
      if (next && hasFormat(next.metadata, FORMAT))
        this.learn(next.metadata.annotations?.[FINGERPRINTS]?.split(',') ?? []);
    });
  }

  vouchFor(request: AdmissionRequest): void {
    const fingerprint = fingerprintOf(request);
    this.learn([fingerprint]);
    if (this.unshared.length < MOST_IN_A_WRITE) this.unshared.push(fingerprint);
    if (!this.isSharing) void this.share();
  }

  async cover(request: AdmissionRequest): Promise<boolean> {
    const fingerprint = fingerprintOf(request);
    if (this.known.has(fingerprint)) return true;
    const waiting = new AbortController();
    this.arrivals.add(() => this.known.has(fingerprint) && waiting.abort(), waiting.signal);
    await sleep(PATIENCE_MS, waiting.signal);
    waiting.abort();
    return this.known.has(fingerprint);
  }

  private learn(fingerprints: string[]): void {
    for (const fingerprint of fingerprints) this.known.set(fingerprint, true);
    this.arrivals.emit();
  }

  private async share(): Promise<void> {
    this.isSharing = true;
    while (this.unshared.length > 0) {
      await this.write(this.unshared.splice(0)).catch((error: unknown) =>
        log.warn('cannot tell the other replicas of a write that is being admitted', { cause: messageOf(error) }),
      );
      await sleep(BETWEEN_WRITES_MS);
    }
    this.isSharing = false;
  }

  private async write(fingerprints: string[]): Promise<void> {
    const { service } = this.manager;
    const lease = {
      metadata: { ...LEASE, annotations: { ...LEASE.annotations, [FINGERPRINTS]: fingerprints.join() } },
      // Without a time, the same batch twice would be no change, and no watch would deliver it.
      spec: { renewTime: microTime() },
    };
    if (await service.patch(LEASES, LEASE, lease).catch(ignoring(404))) return;
    if (await createWithNamespace(service, LEASES, lease).catch(ignoring(409))) return;
    await service.patch(LEASES, LEASE, lease);
  }
}
