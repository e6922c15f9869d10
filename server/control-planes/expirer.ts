import { isAppError } from '@/lib/errors';
import { expiryHold, lastingHoldIn } from '@/lib/findings/rules/expiry';
import { keyOf, refOf, type Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { Network } from '@/lib/routing/network';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { EXPIRY_ANNOTATION, expiryOf, graceAnnotation, HELD_ANNOTATION, isProtected } from '@/lib/schemas/lifetime';
import type { Context } from '../cluster/cluster';
import { Manager } from '../cluster/manager';
import { isKubeError } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { deleteGuarded } from './delete';

/** A timer cannot be set further ahead than 24 days, and the clock may be corrected meanwhile. */
const LONGEST_WAIT_MS = 10 * 60_000;
const RECHECK_MS = 5_000;

/** Has the leader delete the control planes that have expired, with the same command as a person. */
export class Expirer {
  constructor(
    private readonly manager: Manager,
    private readonly system: Context,
    private readonly network: Network,
  ) {
    manager.lead((signal) => {
      const queue = new WorkQueue('deleting what has expired', (key) => this.reconcile(refOf(key)), {
        signal,
        concurrency: 4,
      });
      const { fleet } = manager;
      const add = (each: ControlPlane): unknown => expiryOf(each) !== undefined && queue.add(keyOf(each.metadata));
      observe(fleet.controlPlanes, signal, add);
      observe(fleet.freezeRecords, signal, (record) => fleet.usersOfPath(frozenPathOf(record)).forEach(add));
    });
  }

  private async reconcile(ref: Ref): Promise<number | void> {
    const { cluster, actor } = this.system;
    const cached = this.manager.fleet.controlPlanes.get(ref);
    const expiry = cached && !cached.metadata.deletionTimestamp && expiryOf(cached);
    if (typeof expiry !== 'number' || !cached || Number.isNaN(expiry)) return;
    const { annotations = {} } = cached.metadata;
    const isDue = expiry <= Date.now();
    const isFrozen = this.manager.fleet.freezeOf(cached) !== undefined;
    const isHeld = isDue ? lastingHoldIn(cached, this.network) !== undefined : isProtected(cached) || isFrozen;
    const wasHeld = annotations[HELD_ANNOTATION] === annotations[EXPIRY_ANNOTATION];
    // On the object, so that any later leader knows of the hold, and so does this one if kubectl ends it.
    if (isHeld ? !wasHeld : wasHeld && !isDue) {
      if (!cluster.writeRefusal)
        await this.annotate(cached, { [HELD_ANNOTATION]: isHeld ? annotations[EXPIRY_ANNOTATION] : null });
      return RECHECK_MS;
    }
    if (!isDue) return Math.min(expiry - Date.now(), LONGEST_WAIT_MS);
    if (
      cluster.writeRefusal ||
      expiryHold(cached, this.network) ||
      !(await actor.can(permission('delete', CONTROL_PLANES)))
    )
      return RECHECK_MS;
    if (wasHeld) return this.giveGrace(cached);

    if (!(await deleteExpired(this.system, cached, 'had expired'))) return RECHECK_MS;
  }

  /** The old expiry stays marked as held, so that a manifest which writes it again does not end the day early. */
  private async giveGrace(controlPlane: ControlPlane): Promise<number> {
    const { namespace, name, resourceVersion } = controlPlane.metadata;
    if (await this.annotate(controlPlane, graceAnnotation(), resourceVersion)) {
      const action = 'moved the expiry to a day from now, because what kept the control plane past its expiry has gone';
      this.system.actor.record({ namespace, controlPlane: name, action });
    }
    return RECHECK_MS;
  }

  /** Resolves to false if the control plane has gone, or is no longer at `resourceVersion`. */
  private async annotate({ metadata }: ControlPlane, annotations: object, resourceVersion?: string): Promise<boolean> {
    try {
      await this.manager.service.patch(CONTROL_PLANES, metadata, { metadata: { annotations, resourceVersion } });
      return true;
    } catch (error) {
      if (isKubeError(error, 404) || isKubeError(error, 409)) return false;
      throw error;
    }
  }
}

/** `cause` follows "which". It resolves to false if the control plane has changed, gone or been frozen meanwhile. */
export async function deleteExpired(
  { cluster, actor }: Context,
  controlPlane: ControlPlane,
  cause: string,
): Promise<boolean> {
  const { namespace, name, resourceVersion } = controlPlane.metadata;
  const ref = { namespace, name };
  const opened = await cluster.open(actor, permission('delete', CONTROL_PLANES, ref), { write: true });
  // Pinned to the version that was judged, so that an extension at the last moment holds.
  const deletion = await deleteGuarded(opened, ref, { resourceVersion }).catch((error: unknown) => {
    if (!isAppError(error, 'Conflict', 'NotFound', 'Frozen')) throw error;
  });
  if (!deletion) return false;
  const fate = deletion.deletionPolicy === 'Destroy' ? 'erased' : 'kept';
  actor.record({
    namespace,
    controlPlane: name,
    action: `deleted the control plane ${name}, which ${cause}. Its data is ${fate}`,
  });
  return true;
}
