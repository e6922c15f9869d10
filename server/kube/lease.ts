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
  const identity = `${hostname()}_${randomUUID()}`;
  let observed = { resourceVersion: '', at: 0 };
  let term: AbortController | undefined;
  let stepDown: NodeJS.Timeout | undefined;
  let held: Lease | undefined;
  let lastComplaint = '';

  async function acquire(): Promise<Lease | undefined> {
    const spec = { holderIdentity: identity, leaseDurationSeconds: LEASE_SECONDS, renewTime: microTime() };
    const lease = await client.get(LEASES, metadata);
    if (!lease) return createWithNamespace(client, LEASES, { metadata, spec });
    // Expiry is judged by how long this process has seen no change, so clocks need not agree.
    const { resourceVersion = '' } = lease.metadata;
    if (resourceVersion !== observed.resourceVersion) observed = { resourceVersion, at: performance.now() };
    const { holderIdentity, leaseDurationSeconds = LEASE_SECONDS } = lease.spec ?? {};
    const free = !holderIdentity || performance.now() - observed.at > leaseDurationSeconds * 1000;
    return free || holderIdentity === identity ? client.update(LEASES, { ...lease, spec }) : undefined;
  }

  while (!signal.aborted) {
    const began = performance.now();
    try {
      held = await acquire();
      clearTimeout(stepDown);
      if (held) stepDown = setTimeout(() => term?.abort(), STEP_DOWN_AFTER_MS - (performance.now() - began));
      else term?.abort();
    } catch (error) {
      const complaint = isKubeError(error, 409) || isOutage(error) ? '' : messageOf(error);
      if (complaint && complaint !== lastComplaint)
        log.warn('cannot take a Lease', { lease: metadata.name, cause: complaint });
      lastComplaint = complaint;
      await sleep(RENEW_EVERY_MS, signal);
      continue;
    }
    if (held && (!term || term.signal.aborted) && !signal.aborted) {
      term = childOf(signal);
      lead(term.signal);
    }
    await sleep(RENEW_EVERY_MS, signal);
  }
  clearTimeout(stepDown);
  if (!held) return;
  const released = { ...held, spec: { ...held.spec, holderIdentity: '' } };
  // If this fails the Lease simply runs out.
  await client.update(LEASES, released, { signal: AbortSignal.timeout(2_000) }).catch(() => undefined);
}
