import { messageOf } from '@/lib/errors';
import type { Network } from '@/lib/routing/network';
import { recordMeta } from '@/lib/state';
import type { Activity } from './activity/activity';
import { sweepLocks } from './claims/locks';
import { reconcileClaims } from './claims/reconciler';
import type { FleetWatch } from './cluster/fleet-watch';
import { collectGrants } from './endpoints/grants';
import { reconcileEndpoints } from './endpoints/reconciler';
import type { KubeClient } from './kube/client';
import { runAsLeader } from './kube/lease';
import { followMigrations } from './migration/follow';
import { log } from './process/log';
import { sleep } from './process/timing';
import type { Logins } from './sign-in/logins';

export const LEADER_LEASE = recordMeta({ record: 'leader', version: '1' }, 'planedeck-leader');
const SWEEP_EVERY_MS = 60_000;

/** The loops that only one replica runs at a time. */
export async function runBackground(
  client: KubeClient,
  source: FleetWatch,
  logins: Logins,
  signal: AbortSignal,
  others: { lead(term: AbortSignal): void; activity: Activity; network: Network },
): Promise<void> {
  // Until then every loop would only put each object off, twice a second.
  while (!source.watches.hasStarted && !signal.aborted) await sleep(50, signal);
  return runAsLeader(client, LEADER_LEASE, signal, (term) => {
    reconcileClaims(client, source, term);
    reconcileEndpoints(client, source, others.network, term);
    collectGrants(client, source, term);
    others.lead(term);
    void followMigrations(client, source, term);
    void sweep(() => Promise.all([sweepLocks(client), logins.sweep(), others.activity.sweep()]), term);
  });
}

async function sweep(once: () => Promise<unknown>, signal: AbortSignal): Promise<void> {
  while (!signal.aborted) {
    await once().catch((error: unknown) => log.warn('cannot remove expired records', { cause: messageOf(error) }));
    await sleep(SWEEP_EVERY_MS, signal);
  }
}
