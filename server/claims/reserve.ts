import type { Claim } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { mayReattach, type PathRights } from '@/lib/guards/path';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import { enforce } from '../cluster/guarded';
import type { KubeClient } from '../kube/client';
import { markExposed } from './exposure';
import { liveClaims } from './live';
import { takeLock, type Lock } from './locks';
import { takeClaim } from './take';

/** Whatever fails in either of these, the background loops finish. */
export interface Reservation {
  /** The control plane now exists. */
  confirm(uid?: string): Promise<unknown>;
  /** Its create is known not to have happened. */
  undo(): Promise<unknown>;
}

/**
 * Takes the names and the path of a control plane that is about to be created, across replicas. `admitting` is for the
 * webhook, which never learns the outcome, and may be looking at a create that the dashboard has already reserved for.
 */
export async function reserve(
  service: KubeClient,
  fleet: Fleet,
  object: ControlPlane,
  { platformAdmin, reattach }: PathRights,
  { admitting = false, user }: { admitting?: boolean; user: string },
): Promise<Reservation> {
  const path = pathOf(object);
  const locks: Lock[] = [];
  try {
    for (const { subject, refusal } of namesToLock(object, fleet, reattach)) {
      const lock = await takeLock(service, subject, object.metadata, admitting);
      if (!lock) throw refusal;
      locks.push(lock);
    }
    const claims = await liveClaims(service, fleet.claims, object.metadata, path);
    enforce({ action: 'create', object, platformAdmin, reattach }, fleet, claims);
    const holder = claims.holderFor(object.metadata);
    const takesOver = (previous: Claim): boolean => mayReattach(previous, holder, { platformAdmin, reattach });
    // The tenant that left the data may have kept a kubeconfig. A purge only erases it.
    const earlier = claims.of(path)?.holder;
    if (earlier && earlier.namespaceUid !== holder.namespaceUid && holder.namespace !== STATE_NAMESPACE)
      await markExposed(service, path, [{ code: 'RetainedData' }]);
    const claim = await takeClaim(service, path, holder, {
      takesOver,
      admitting,
      creator: { user, uid: admitting ? object.metadata.uid : undefined },
    });
    if (!claim) throw pathTaken(path);
    return {
      confirm: (uid) => Promise.allSettled([claim.confirm(uid), ...locks.map((lock) => lock.settle())]),
      undo: () => Promise.allSettled([claim.undo(), ...locks.map((lock) => lock.release())]),
    };
  } catch (error) {
    await Promise.allSettled(locks.map((lock) => lock.release()));
    throw error;
  }
}

function pathTaken(path: string): AppError {
  const message = `The cluster path "${path}" has just been claimed by another control plane.`;
  return new AppError('ClusterPathClaimed', message, { field: 'clusterPath' });
}

function namesToLock(object: ControlPlane, fleet: Fleet, reattach = false): { subject: string; refusal: AppError }[] {
  const namespace = fleet.managementNamespaceOf(object);
  const hostname = fleet.hostnameOf(object);
  const inUse = (code: 'ManagementNamespaceShared' | 'HostnameShared', what: string): AppError =>
    new AppError(code, `The ${what} is already in use.`, { field: 'name' });

  const names = [
    {
      subject: `namespace/${namespace}`,
      refusal: inUse('ManagementNamespaceShared', `management namespace "${namespace}"`),
    },
  ];
  if (hostname && 'value' in hostname) {
    names.push({
      subject: `hostname/${hostname.value}`,
      refusal: inUse('HostnameShared', `hostname "${hostname.value}"`),
    });
  }
  // Retained data has a claim already, so creating that cannot be what decides between two who reattach it.
  if (reattach || fleet.claims.of(pathOf(object))?.seen)
    names.push({ subject: `path/${pathOf(object)}`, refusal: pathTaken(pathOf(object)) });
  return names;
}
