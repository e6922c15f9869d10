import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { messageOf } from '@/lib/errors';
import type { Lease } from '@/lib/kube/core';
import type { ObjectMeta } from '@/lib/kube/object';
import { LEASES } from '@/lib/kube/resources';
import { log } from '../process/log';
import { childOf, sleep } from '../process/timing';
import type { KubeClient } from './client';
import { createWithNamespace } from './create';
import { isKubeError, isOutage } from './errors';

const LEASE_SECONDS = 12;
const RENEW_EVERY_MS = 2_000;
/** Less than the Lease lasts, so that a leader who cannot renew stops before another starts. */
const STEP_DOWN_AFTER_MS = 9_000;

export function microTime(date = new Date()): string {
  return date.toISOString().replace('Z', '000Z');
}

/** One process's hold on a Lease. Every write is conditional, so of two that find it free, one gets a 409. */
export class LeaseHolder {
  /** The Lease as the last renewal left it. */
  held: Lease | undefined;
  private renewedAt = -Infinity;
  private observed = { resourceVersion: '', at: 0 };

  constructor(
    private readonly client: KubeClient,
    private readonly metadata: ObjectMeta,
    private readonly terms: { holderIdentity: string; leaseDurationSeconds: number },
  ) {}

  /** Counted from before the last renewal was sent, which errs on the safe side. Infinite unless the Lease is held. */
  get msSinceRenewal(): number {
    return performance.now() - this.renewedAt;
  }

  /**
   * Renews the Lease, or takes it if `isFree` says so, and resolves to whether it is now held. `isFree` is told for how
   * long this process has seen no change, so that it can judge expiry although clocks disagree.
   */
  async hold(isFree: (lease: Lease | undefined, unchangedMs: number) => boolean): Promise<boolean> {
    const { client, metadata } = this;
    const began = performance.now();
    const spec = { ...this.terms, renewTime: microTime() };
    const lease = await client.get(LEASES, metadata);
    const { resourceVersion = '' } = lease?.metadata ?? {};
    if (resourceVersion !== this.observed.resourceVersion) this.observed = { resourceVersion, at: performance.now() };

    if (!this.isHolderOf(lease) && !isFree(lease, performance.now() - this.observed.at)) {
      this.forget();
      return false;
    }
    const annotations = { ...lease?.metadata.annotations, ...metadata.annotations };
    this.held = await (lease
      ? client.update(LEASES, { ...lease, metadata: { ...lease.metadata, annotations }, spec })
      : createWithNamespace(client, LEASES, { metadata, spec }));
    this.renewedAt = began;
    return true;
  }

  isHolderOf(lease: Lease | undefined): boolean {
    return lease?.spec?.holderIdentity === this.terms.holderIdentity;
  }

  forget(): void {
    [this.held, this.renewedAt] = [undefined, -Infinity];
  }

  /** Hands the Lease back. If this fails the Lease simply runs out. */
  async release({ signal }: { signal: AbortSignal }): Promise<void> {
    const released = this.held && { ...this.held, spec: { ...this.held.spec, holderIdentity: '' } };
    this.forget();
    if (released) await this.client.update(LEASES, released, { signal }).catch(() => undefined);
  }
}

function hasRunOut(lease: Lease | undefined, unchangedMs: number): boolean {
  return !lease?.spec?.holderIdentity || unchangedMs > (lease.spec.leaseDurationSeconds ?? LEASE_SECONDS) * 1000;
}

/**
 * Calls `lead` each time this process gains the Lease, with a signal that aborts when it loses it.
 * Resolves after `signal` aborts, having handed the Lease back.
 */
export async function runAsLeader(
  client: KubeClient,
  metadata: ObjectMeta,
  signal: AbortSignal,
  lead: (term: AbortSignal) => void,
): Promise<void> {
  const holderIdentity = `${hostname()}_${randomUUID()}`;
  const holder = new LeaseHolder(client, metadata, { holderIdentity, leaseDurationSeconds: LEASE_SECONDS });
  let term: AbortController | undefined;
  let stepDown: NodeJS.Timeout | undefined;
  let lastComplaint = '';

  for (; !signal.aborted; await sleep(RENEW_EVERY_MS, signal)) {
    let isHeld: boolean;
    try {
      isHeld = await holder.hold(hasRunOut);
    } catch (error) {
      const complaint = isKubeError(error, 409) || isOutage(error) ? '' : messageOf(error);
      if (complaint && complaint !== lastComplaint)
        log.warn('cannot take a Lease', { lease: metadata.name, cause: complaint });
      lastComplaint = complaint;
      continue;
    }
    clearTimeout(stepDown);
    if (isHeld) stepDown = setTimeout(() => term?.abort(), STEP_DOWN_AFTER_MS - holder.msSinceRenewal);
    else term?.abort();
    if (isHeld && (!term || term.signal.aborted) && !signal.aborted) {
      term = childOf(signal);
      lead(term.signal);
    }
  }
  clearTimeout(stepDown);
  await holder.release({ signal: AbortSignal.timeout(2_000) });
}
