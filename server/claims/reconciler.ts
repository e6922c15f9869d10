import { claimRef, isHeldBy, readClaim, type Claim } from '@/lib/claims/claim';
import { changedPaths } from '@/lib/claims/destroyed';
import { endingOf, isErasedOnDeletion, type Ending } from '@/lib/control-planes/deletion';
import type { ConfigMap } from '@/lib/kube/core';
import { labelFault } from '@/lib/kube/dns';
import { compareAge } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { RESERVED_PATHS } from '@/lib/names/cluster-path';
import { hasOperatorFinalizer, pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { ClaimRecords } from './records';

/** Well past a create's deadline: a claim that is still unused by then belongs to one that never happened. */
const CREATE_GRACE_MS = 45_000;
const RECHECK_MS = 500;
/** For every replica to hear that a path is destroyed before it hears that the claim has gone. */
const RELEASE_AFTER_MS = 1_000;

/** Claims every path in use. A path is freed only if no data can be there, and a destroyed one never is. */
export function reconcileClaims(manager: Manager, signal: AbortSignal): void {
  const { service: client, fleet, watches } = manager;
  const records = new ClaimRecords(client);
  /** By path. If Planedeck misses an ending, the claim simply stays. */
  const endings = new Map<string, Ending>();

  async function reconcile(path: string): Promise<number | void> {
    if (labelFault(path) || RESERVED_PATHS.includes(path)) return;
    if (!watches.guardsAreCurrent || !manager.scope || manager.migrations.isFreezing) return RECHECK_MS;
    const record = fleet.claimRecords.get(claimRef(path));
    if (fleet.claims.of(path)?.destroyed) return record && release(record, 'its path is recorded as destroyed');
    if (!record) return adopt(path);

    const claim = readClaim(record);
    const holder = fleet.usersOfPath(path).find((user) => isHeldBy(claim, fleet.claims.holderFor(user.metadata)));
    if (holder) return keepCurrent(record, claim, holder);
    if (claim.seen) return settle(record, claim);

    const graceLeft = Date.parse(claim.claimedAt) + CREATE_GRACE_MS - Date.now();
    if (graceLeft > 0) return graceLeft;
    return (await records.isInUse(claim)) ? records.markSeen(record) : release(record, 'its create never happened');
  }

  async function keepCurrent(record: ConfigMap, claim: Claim, controlPlane: ControlPlane): Promise<void> {
    // A holder that comes back to a path makes that its latest claim, which is where recreating the name will go.
    const dates = claim.holder ? fleet.claims.heldBy(claim.holder).map((other) => Date.parse(other.claimedAt)) : [];
    const latest = Math.max(...dates);
    if (latest > Date.parse(claim.claimedAt)) {
      const claimedAt = new Date(Math.max(Date.now(), latest + 1)).toISOString();
      await records.amend(record, { seen: 'true', claimedAt });
    } else if (!claim.seen || (claim.creator && !claim.creator.uid)) {
      await records.markSeen(record, controlPlane.metadata.uid);
    } else if (!controlPlane.metadata.deletionTimestamp || hasOperatorFinalizer(controlPlane)) {
      await records.markUnderDestroy(record, isErasedOnDeletion(controlPlane, fleet));
    }
  }

  async function adopt(path: string): Promise<number | void> {
    const [oldest] = fleet.usersOfPath(path).sort(compareAge);
    if (!oldest) return;
    const holder = fleet.claims.holderFor(oldest.metadata);
    if (holder.namespace && !holder.namespaceUid) return RECHECK_MS;
    await records.give({ path, holder, seen: true });
  }

  /** Acts on how the path's control plane ended, if that was seen. */
  async function settle(record: ConfigMap, claim: Claim): Promise<void> {
    const ending = endings.get(claim.path);
    if (ending?.claimedAt === claim.claimedAt) {
      const { underDestroy, byHolder, managementNamespace: name } = ending;
      if (byHolder) await records.markUnderDestroy(record, underDestroy);
      const namespace = name && (await client.get(NAMESPACES, { name }));
      const wasCarriedOut = name && (!namespace || namespace.metadata.deletionTimestamp);
      if (wasCarriedOut && !(await records.isInUse(claim))) await records.recordDestroyed(claim.path);
    }
    endings.delete(claim.path);
  }

  async function release(record: ConfigMap, reason: string): Promise<void> {
    await records.remove(record);
    log.info('released a claim', { path: readClaim(record).path, reason });
  }

  const queue = new WorkQueue('claiming a path', reconcile, { signal, concurrency: 8 });
  fleet.controlPlanes.subscribe((next, previous) => {
    // A relist shows that an object has gone, but not what its policy was at the end.
    const ending = previous && manager.scope && watches.guardsAreCurrent && endingOf(next, previous, fleet);
    if (ending) endings.set(pathOf(previous), ending);
  }, signal);
  fleet.destroyedRecords.subscribe((next, previous) => {
    const paths = changedPaths(next, previous);
    void sleep(RELEASE_AFTER_MS, signal).then(() => paths.forEach((path) => queue.add(path)));
  }, signal);
  observe(fleet.controlPlanes, signal, (controlPlane) => queue.add(pathOf(controlPlane)));
  observe(fleet.claimRecords, signal, (record) => queue.add(readClaim(record).path));
  observe(fleet.classes, signal, ({ metadata }) => {
    for (const user of fleet.usersOfClass(metadata.name)) queue.add(pathOf(user));
  });
}
