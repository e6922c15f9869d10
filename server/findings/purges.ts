import type { ActivityEvent } from '@/lib/activity/record';
import { claimRef, holderKey, holderSchema, type Claim } from '@/lib/claims/claim';
import { AppError, orUndefined } from '@/lib/errors';
import { purgerOf, retainedClaim } from '@/lib/findings/retained';
import type { Fleet } from '@/lib/fleet/fleet';
import { UPDATE_ROLES } from '@/lib/install/roles';
import { isSameRef } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { hasOperatorFinalizer, pathOf, readyCondition } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import type { Actor } from '../cluster/actor';
import type { Cluster, Context, WriteContext } from '../cluster/cluster';
import { Manager } from '../cluster/manager';
import { seenIn } from '../cluster/seen';
import { create } from '../control-planes/create';
import { deleteGuarded } from '../control-planes/delete';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';

/** On the control plane through which a path is purged: the claim's `data` before, for calling the purge off. */
export const EARLIER_CLAIM = 'planedeck.dev/earlier-claim';
/** Marks a purge's control plane that no request is waiting for, so the leader deletes it once it is Ready. */
const UNATTENDED = 'planedeck.dev/unattended';

/** Deleted before the operator has put its finalizer on it, it would simply vanish and leave the data. */
export function canErase(purger: ControlPlane): boolean {
  return hasOperatorFinalizer(purger) && readyCondition(purger)?.status === 'True';
}

/** Of a control plane that has gone: it was a purge's, and the operator has carried out its Destroy. */
function hasErased(gone: ControlPlane): boolean {
  const isPurger = isSameRef(gone.metadata, purgerOf(pathOf(gone)));
  const wasHeld = gone.metadata.deletionTimestamp !== undefined || hasOperatorFinalizer(gone);
  return isPurger && wasHeld && gone.spec.deletionPolicy === 'Destroy';
}

/** Where a purge is recorded: with the control plane that left the data, unless its namespace has gone or been made again. */
export function placeOfPurge({ metadata }: ControlPlane, fleet: Fleet): Omit<ActivityEvent, 'action'> {
  const holder = orUndefined(() => holderSchema.parse(JSON.parse(metadata.annotations?.[EARLIER_CLAIM] ?? '')));
  const isThere = holder && holderKey(holder) === holderKey(fleet.claims.holderFor(holder));
  return isThere ? { namespace: holder.namespace, controlPlane: holder.name } : {};
}

export function requireRetained(clusterPath: string, fleet: Fleet): Claim {
  const claim = retainedClaim(clusterPath, fleet);
  if (claim && fleet.freezeAt(clusterPath))
    throw new AppError(
      'Frozen',
      `The data at "${clusterPath}" is frozen, so it cannot be purged. Bring its control plane back, and have a platform admin lift the freeze.`,
    );
  if (claim) return claim;
  throw new AppError(
    'NotFound',
    `Planedeck knows of no retained data at "${clusterPath}", or a control plane uses that path.`,
  );
}

/** The control plane through which a path is purged. The actor creates it, unless an earlier purge has. */
export async function purgerFor(opened: WriteContext, clusterPath: string, annotations = {}): Promise<ControlPlane> {
  const { fleet } = opened;
  requireRetained(clusterPath, fleet);
  const ref = purgerOf(clusterPath);
  const createPurger = async (): Promise<ControlPlane> => {
    // A move that has just ended may have put a control plane on the path.
    requireRetained(clusterPath, fleet);
    const earlier = JSON.stringify(fleet.claimRecords.get(claimRef(clusterPath))?.data ?? {});
    const draft = { ...ref, clusterPath, deletionPolicy: 'Destroy', platformAdmin: true, reattach: true } as const;
    return (
      (await opened.read(CONTROL_PLANES, ref)) ??
      create(opened, { ...draft, keepsClass: true, annotations: { ...annotations, [EARLIER_CLAIM]: earlier } })
    );
  };
  // Once it exists it holds the path's claim, which keeps every other job away.
  const job = { id: ref.name, kind: 'purge', clusterPath, startedAt: new Date().toISOString() } as const;
  return opened.services.jobs.onPath(
    { ...job, namespace: fleet.claims.of(clusterPath)?.holder?.namespace },
    createPurger,
  );
}

/** Purges with Planedeck's own identity, since no tenant may create a control plane in its namespace. */
export class Purges {
  constructor(private readonly actor: Actor) {}

  /** The caller has reviewed the user. Once this resolves, the purge outlives any process. */
  async begin(cluster: Cluster, clusterPath: string): Promise<ControlPlane> {
    const { actor } = this;
    const rights = ['create', 'delete'].map((verb) => permission(verb, CONTROL_PLANES, { namespace: STATE_NAMESPACE }));
    for (const wanted of rights)
      if (!(await actor.can(wanted)))
        throw new AppError(
          'Unavailable',
          `Planedeck's own roles are too old for this, so only a platform admin can purge, one path at a time. ${UPDATE_ROLES}`,
        );
    const opened = await cluster.open(actor, permission('create', CONTROL_PLANES, { namespace: STATE_NAMESPACE }), {
      write: true,
    });
    const annotations = { [UNATTENDED]: 'true' };
    const purger = await purgerFor(opened, clusterPath, annotations);
    if (!purger.metadata.annotations?.[UNATTENDED])
      await actor.client.patch(CONTROL_PLANES, purger.metadata, { metadata: { annotations } });
    await seenIn(opened.fleet.controlPlanes, purger);
    return purger;
  }
}

/** Has the leader finish the purges that no request is waiting for, and record the end of every purge. */
export function finishPurges(manager: Manager, { cluster, actor }: Context): void {
  manager.lead((signal) => {
    const queue = new WorkQueue('finishing a purge', finish, { signal, concurrency: 4 });
    observe(
      manager.fleet.controlPlanes,
      signal,
      ({ metadata }) => metadata.namespace === STATE_NAMESPACE && queue.add(metadata.name),
    );
    // A purge can be called off until the operator lets its control plane go, so only then is it recorded as done.
    manager.fleet.controlPlanes.subscribe((next, previous) => {
      if (!next && previous && hasErased(previous))
        actor.record({
          ...placeOfPurge(previous, manager.fleet),
          action: `purged the retained data at ${pathOf(previous)}`,
        });
    }, signal);
  });

  async function finish(name: string): Promise<void> {
    const purger = manager.fleet.controlPlanes.get({ namespace: STATE_NAMESPACE, name });
    if (!purger?.metadata.annotations?.[UNATTENDED] || purger.metadata.deletionTimestamp) return;
    // Under Retain it has been called off.
    if (purger.spec.deletionPolicy !== 'Destroy' || !canErase(purger)) return;
    const opened = await cluster.open(actor, permission('delete', CONTROL_PLANES, purger.metadata), { write: true });
    await deleteGuarded(opened, purger.metadata, { policy: 'Destroy', clusterPath: pathOf(purger) });
  }
}
