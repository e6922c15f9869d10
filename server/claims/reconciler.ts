import { claimRecord, claimRef, isHeldBy, readClaim, type Claim } from '@/lib/claims/claim';
import { effectivePolicy, hasOperatorFinalizer, pathOf } from '@/lib/control-planes/control-plane';
import type { ConfigMap } from '@/lib/kube/core';
import { labelFault } from '@/lib/kube/dns';
import { compareAge } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { FleetWatch } from '../cache/fleet-watch';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { log } from '../log';
import { isInUse, markSeen } from './take';

/** Well past a create's deadline: a claim that is still unused by then belongs to one that never happened. */
const CREATE_GRACE_MS = 45_000;
const RECHECK_MS = 500;

/** Claims every path in use, and releases a claim only when no data can be at its path. */
export function reconcileClaims(client: KubeClient, source: FleetWatch, signal: AbortSignal): void {
  const { fleet, watches } = source;
  /** Paths whose holder was seen to be finalized under Destroy. If Planedeck misses that, the claim simply stays. */
  const finalized = new Map<string, { claimedAt: string; managementNamespace: string }>();

  async function reconcile(path: string): Promise<number | void> {
    if (labelFault(path) || RESERVED_PATHS.includes(path)) return;
    if (!watches.guardsAreCurrent || !source.scope || source.migrations.isFreezing) return RECHECK_MS;
    const record = fleet.claimRecords.get(claimRef(path));
    if (!record) return adopt(path);

    const claim = readClaim(record);
    if (fleet.usersOfPath(path).some((user) => holds(user, claim))) return keepCurrent(record, claim);
    if (claim.seen) return releaseIfDestroyed(record, claim);

    const graceLeft = Date.parse(claim.claimedAt) + CREATE_GRACE_MS - Date.now();
    if (graceLeft > 0) return graceLeft;
    return (await isInUse(client, claim)) ? markSeen(client, record) : release(record, 'its create never happened');
  }

  function holds({ metadata }: ControlPlane, claim: Claim | undefined): claim is Claim {
    return isHeldBy(claim, fleet.claims.holderFor(metadata));
  }

  /** A holder that comes back to a path makes that its latest claim, which is where recreating the name will go. */
  async function keepCurrent(record: ConfigMap, { holder, claimedAt }: Claim): Promise<void> {
    const dates = holder ? fleet.claims.heldBy(holder).map((other) => Date.parse(other.claimedAt)) : [];
    const latest = Math.max(...dates);
    if (!(latest > Date.parse(claimedAt))) return markSeen(client, record);
    const data = { ...record.data, seen: 'true', claimedAt: new Date(Math.max(Date.now(), latest + 1)).toISOString() };
    await client.update(CONFIG_MAPS, { ...record, data });
  }

  async function adopt(path: string): Promise<number | void> {
    const [oldest] = fleet.usersOfPath(path).sort(compareAge);
    if (!oldest) return;
    const holder = fleet.claims.holderFor(oldest.metadata);
    if (holder.namespace && !holder.namespaceUid) return RECHECK_MS;
    await createWithNamespace(
      client,
      CONFIG_MAPS,
      claimRecord({ path, holder, seen: true, claimedAt: new Date().toISOString() }),
    );
  }

  /**
   * The operator deletes the management namespace only after the data, so that namespace's end tells a real Destroy
   * from a finalizer that someone removed by hand.
   */
  async function releaseIfDestroyed(record: ConfigMap, claim: Claim): Promise<void> {
    const evidence = finalized.get(claim.path);
    if (evidence?.claimedAt === claim.claimedAt) {
      const namespace = await client.get(NAMESPACES, { name: evidence.managementNamespace });
      const destroyed = !namespace || namespace.metadata.deletionTimestamp !== undefined;
      if (destroyed && !(await isInUse(client, claim))) await release(record, 'its data was destroyed');
    }
    finalized.delete(claim.path);
  }

  async function release(record: ConfigMap, reason: string): Promise<void> {
    await client.delete(CONFIG_MAPS, record.metadata);
    log.info('released a claim', { path: readClaim(record).path, reason });
  }

  const stop = fleet.controlPlanes.subscribe((next, previous) => {
    if (
      !previous?.metadata.deletionTimestamp ||
      !hasOperatorFinalizer(previous) ||
      (next && hasOperatorFinalizer(next))
    )
      return;
    // A relist shows that an object has gone, but not what its policy was at the end.
    if (!watches.guardsAreCurrent || !source.scope) return;
    const claim = fleet.claims.of(pathOf(previous));
    const managementNamespace = previous.status?.kubeconfigSecretRef?.namespace;
    if (
      managementNamespace &&
      holds(previous, claim) &&
      effectivePolicy(previous, fleet.classOf(previous)).policy === 'Destroy'
    ) {
      finalized.set(claim.path, { claimedAt: claim.claimedAt, managementNamespace });
    }
  });
  signal.addEventListener('abort', stop, { once: true });

  const queue = new WorkQueue('claiming a path', reconcile, { signal, concurrency: 8 });
  observe(fleet.controlPlanes, signal, (controlPlane) => queue.add(pathOf(controlPlane)));
  observe(fleet.claimRecords, signal, (record) => queue.add(readClaim(record).path));
}
