import {
  CLAIM_FORMAT,
  creatorFields,
  destroyedClaim,
  holdsPath,
  isHeldBy,
  readClaim,
  type Claim,
  type Claims,
  type Creator,
  type Holder,
} from '@/lib/claims/claim';
import { isErasedOnDeletion } from '@/lib/control-planes/deletion';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import type { CreateRights } from '@/lib/guards/guard';
import { mayReattach } from '@/lib/guards/path';
import type { ConfigMap } from '@/lib/kube/core';
import type { Ref } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { mergePatched } from '@/lib/kube/merge-patch';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import { enforce } from '../cluster/guarded';
import type { Manager } from '../cluster/manager';
import { ignoring, retryOnConflict } from '../kube/errors';
import { CREATE_DEADLINE_MS, sweepLocks, takeLock, type Lock } from './locks';
import { reconcileClaims } from './reconciler';
import { ClaimRecords, markExposed } from './records';

/** Whatever fails in either of these, the background loops finish. */
export interface Reservation {
  /** The control plane now exists. */
  confirm(uid?: string): Promise<unknown>;
  /** Its create is known not to have happened. */
  undo(): Promise<unknown>;
}

/** Keeps the claims on cluster paths. Only the service identity writes them, so commands ask here. */
export class ClaimKeeper {
  private readonly records: ClaimRecords;
  /** For a change of hands, which has to be in the cache before the guards are asked again. */
  private readonly awaited: ClaimRecords;

  constructor(private readonly manager: Manager) {
    this.records = new ClaimRecords(manager.service);
    this.awaited = new ClaimRecords(manager.service, manager.fleet.claimRecords);
    manager.lead((term) => reconcileClaims(manager, term));
    manager.sweep(() => sweepLocks(manager.service));
  }

  /** The cached claims, but with this one's claim and namespace UID read afresh, for a step that cannot be undone. */
  async live(controlPlane: ControlPlane): Promise<Claims> {
    const { namespace } = controlPlane.metadata;
    const path = pathOf(controlPlane);
    const cached = this.manager.fleet.claims;
    const [claim, home] = await Promise.all([
      cached.of(path)?.destroyed ? destroyedClaim(path) : this.records.claimOn(path),
      namespace ? this.manager.service.get(NAMESPACES, { name: namespace }) : undefined,
    ]);
    return {
      of: (wanted) => (wanted === path ? claim : cached.of(wanted)),
      heldBy: (holder) => cached.heldBy(holder),
      holderFor: (ref) => ({
        ...cached.holderFor(ref),
        ...(ref.namespace === namespace && { namespaceUid: home?.metadata.uid ?? '' }),
      }),
    };
  }

  async holdsClaim(controlPlane: ControlPlane): Promise<boolean> {
    return holdsPath(await this.live(controlPlane), controlPlane.metadata, pathOf(controlPlane));
  }

  /** Ends the schedules that these classes and blueprints require of a path's data. */
  async forgetScheduleSources(path: string, sources: string[]): Promise<void> {
    await this.awaited.change(path, (fields) => {
      const left = fields?.scheduleSources?.split(' ').filter((source) => !sources.includes(source));
      return fields && mergePatched(fields, { scheduleSources: left?.join(' ') || null });
    });
  }

  /**
   * Takes the names and the path of a control plane that is about to be created, across replicas. `admitting` is for the
   * webhook, which never learns the outcome, and may be looking at a create that the dashboard has already reserved for.
   */
  async reserve(
    object: ControlPlane,
    { platformAdmin, reattach, keepsClass }: CreateRights,
    { admitting = false, user }: { admitting?: boolean; user: string },
  ): Promise<Reservation> {
    const { service, fleet } = this.manager;
    const path = pathOf(object);
    const locks: Lock[] = [];
    try {
      for (const { subject, refusal } of namesToLock(object, fleet, reattach)) {
        const lock = await takeLock(service, subject, object.metadata, admitting);
        if (!lock) throw refusal;
        locks.push(lock);
      }
      const claims = await this.live(object);
      enforce({ action: 'create', object, platformAdmin, reattach, keepsClass }, fleet, claims);
      const holder = claims.holderFor(object.metadata);
      const takesOver = (previous: Claim): boolean => mayReattach(previous, holder, { platformAdmin, reattach });
      // The tenant that left the data may have kept a kubeconfig. A purge only erases it.
      const earlier = claims.of(path)?.holder;
      if (earlier && earlier.namespaceUid !== holder.namespaceUid && holder.namespace !== STATE_NAMESPACE)
        await markExposed(service, path, [{ code: 'RetainedData' }]);
      const claim = await this.take(path, holder, {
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

  /**
   * Takes a path for a control plane that is about to be written. The API server's create is the lock, so of any number
   * of callers on any replicas one wins, and the rest get undefined. `takesOver` may allow another's retained data.
   */
  async take(
    path: string,
    holder: Holder,
    { takesOver, admitting, creator }: { takesOver?(previous: Claim): boolean; admitting?: boolean; creator?: Creator },
  ): Promise<Reservation | undefined> {
    const { records } = this;
    const before = await records.get(path);
    const previous = before && readClaim(before);
    if (previous && !isHeldBy(previous, holder)) {
      const retained = takesOver?.(previous) && previous.seen && !(await records.isInUse(previous));
      if (!retained) return undefined;
    }

    // The dashboard has just taken it for this very create, and will confirm or undo it.
    if (admitting && previous && Date.now() - Date.parse(previous.claimedAt) < CREATE_DEADLINE_MS) {
      // With a UID it is from an earlier create, which was refused later on or has been deleted since.
      if (previous.creator?.uid && !(await records.isInUse(previous)))
        await records.amend(before, creatorFields(creator)).catch(ignoring(409));
      return { confirm: async () => undefined, undo: async () => undefined };
    }

    // Rewritten even for the same holder, so that a release that is under way fails its precondition.
    const seen = previous?.seen ?? false;
    const record = await records.give({ path, holder, seen, creator }, before).catch(ignoring(409));
    if (!record) return undefined;
    return {
      confirm: (uid) => records.markSeen(record, uid),
      undo: () => (before?.data ? records.replace(record, before.data) : records.remove(record)),
    };
  }

  /** Gives a path to a control plane that is on it already, unless the claim is no longer `from`'s. */
  async handOver(path: string, from: Holder | undefined, to: Holder): Promise<void> {
    await markExposed(this.manager.service, path, [{ code: 'ClusterPathShared' }]);
    await retryOnConflict(async () => {
      const record = await this.records.get(path);
      if (record && ![from, to].some((holder) => holder && isHeldBy(readClaim(record), holder)))
        throw new AppError('Conflict', `The claim on "${path}" has just changed hands. Review the path again.`);
      await this.awaited.give({ path, holder: to, seen: true }, record);
    });
  }

  /** Puts a claim back as it was before `taker` had it. `earlier` is its `data` then, as JSON. */
  async giveBack(path: string, taker: Ref, earlier: string | undefined): Promise<void> {
    const fields = earlier && CLAIM_FORMAT.schema.parse(JSON.parse(earlier));
    if (fields) await this.ifHeld(path, taker, (record) => this.awaited.replace(record, fields));
  }

  /** The leader keeps a claim's policy current, but may not have seen an edit that came just before the delete. */
  async prepareDeletion(controlPlane: ControlPlane): Promise<void> {
    if (controlPlane.metadata.deletionTimestamp) return;
    await this.ifHeld(pathOf(controlPlane), controlPlane.metadata, (record) =>
      this.records.markUnderDestroy(record, isErasedOnDeletion(controlPlane, this.manager.fleet)),
    );
  }

  /** Writes a path's claim only if it is this control plane's right now. */
  private ifHeld(path: string, controlPlane: Ref, write: (record: ConfigMap) => Promise<void>): Promise<void> {
    return retryOnConflict(async () => {
      const record = await this.records.get(path);
      if (record && isHeldBy(readClaim(record), this.manager.fleet.claims.holderFor(controlPlane))) await write(record);
    });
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
