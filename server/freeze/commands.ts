import { holdsPath } from '@/lib/claims/claim';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import { lifeEffects } from '@/lib/control-planes/effects';
import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { schedulesOf } from '@/lib/fleet/schedules';
import { Trial } from '@/lib/fleet/trial';
import type { FreezeRequest } from '@/lib/freeze/api';
import { isKeptByFreeze } from '@/lib/freeze/rules';
import { lastingHold } from '@/lib/guards/guard';
import type { Ref } from '@/lib/kube/object';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { pathOf } from '@/lib/schemas/control-plane';
import { FREEZE_FORMAT } from '@/lib/schemas/freeze';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { expiresWithinGrace, graceAnnotation } from '@/lib/schemas/lifetime';
import { snapshotErasures } from '@/lib/snapshots/effects';
import { isSnapshot } from '@/lib/snapshots/journal';
import { outdatedJobs } from '@/lib/snapshots/retention';
import { recordRef } from '@/lib/state';
import type { Context, WriteContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { seenIn } from '../cluster/seen';
import { detailOf } from '../control-planes/get';

type Reply = Promise<Planned<ControlPlaneDetail>>;

export async function freezeControlPlane(
  { cluster, actor }: Context,
  ref: Ref,
  { reason }: FreezeRequest,
  { dryRun }: PlanQuery = {},
): Reply {
  const opened = await cluster.openAsAdmin(actor, { write: true });
  const controlPlane = await readControlPlane(opened, ref);
  const path = pathOf(controlPlane);
  if (controlPlane.metadata.deletionTimestamp)
    throw new AppError('Conflict', `"${ref.name}" is already being deleted, which a freeze cannot stop.`);
  if (!holdsPath(await opened.services.claims.live(controlPlane), ref, path))
    throw new AppError(
      'Conflict',
      `"${ref.name}" does not hold the claim on the cluster path "${path}", so the proxy lets nobody into it. Freeze the holder of that path, or see its findings.`,
    );

  const earlier = opened.fleet.freezeOf(controlPlane);
  if (!dryRun) {
    await opened.services.freezes.set(path, reason, actor.identity.username);
    const action = `${earlier ? 'changed the reason for the freeze' : 'froze the control plane'}: ${reason}`;
    actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  }
  return { ...(await detailOf(opened, controlPlane)), plan: planOf([]) };
}

export async function unfreezeControlPlane({ cluster, actor }: Context, ref: Ref, query: PlanQuery = {}): Reply {
  const opened = await cluster.openAsAdmin(actor, { write: true });
  const { fleet, services } = opened;
  let controlPlane = await readControlPlane(opened, ref);
  const path = pathOf(controlPlane);
  const after = new Trial(fleet);
  after.freezeRecords.delete(recordRef(FREEZE_FORMAT, path));
  const plan = confirmPlan(effectsOfLifting(opened, controlPlane, after), query, ref.name);
  // It asks the API server, since a freeze that another replica has just set may not be in the cache yet.
  const isHolder = holdsPath(await services.claims.live(controlPlane), ref, path);
  if (query.dryRun || !isHolder) return { ...(await detailOf(opened, controlPlane)), plan };

  const wasFrozen = fleet.freezeOf(controlPlane) !== undefined;
  const isOwedGrace = wasFrozen && expiresWithinGrace(controlPlane) && !lastingHold(controlPlane, after);
  // The day of grace comes first, so that a crash in between leaves the control plane frozen and not due.
  if (isOwedGrace) {
    const { metadata } = controlPlane;
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations: graceAnnotation() } };
    controlPlane = await actor.client.patch(CONTROL_PLANES, metadata, patch);
    await seenIn(fleet.controlPlanes, controlPlane);
  }
  await services.freezes.lift(path);
  const grace = isOwedGrace ? ', and moved its expiry to a day from now' : '';
  const action = wasFrozen ? `lifted the freeze${grace}` : 'made sure that the control plane is not frozen';
  actor.record({ namespace: ref.namespace, controlPlane: ref.name, action });
  return { ...(await detailOf(opened, controlPlane)), plan };
}

/** The expiry that applies again, and the snapshots that only the freeze has kept. */
function effectsOfLifting({ fleet, services }: WriteContext, controlPlane: ControlPlane, after: Fleet): Effect[] {
  const freeze = fleet.freezeOf(controlPlane);
  if (!freeze) return [];
  const retention = { isDestroyed: false, schedules: schedulesOf(controlPlane, fleet), now: Date.now() };
  const outdated = outdatedJobs(services.snapshots.on(pathOf(controlPlane)), retention).filter(isSnapshot);
  return [
    ...lifeEffects(controlPlane, controlPlane, fleet, { fleetAfter: after }),
    ...snapshotErasures(
      outdated.filter((each) => isKeptByFreeze(each, freeze)),
      [],
    ),
  ];
}
