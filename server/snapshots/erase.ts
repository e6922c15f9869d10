import { z } from 'zod';
import type { Holder } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { isKeptByFreeze } from '@/lib/freeze/rules';
import { plural } from '@/lib/numbers';
import type { Plan, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { kubeconfigPermission, protectionPermission } from '@/lib/rbac/permissions';
import { frozenMessage } from '@/lib/schemas/freeze';
import { isProtected } from '@/lib/schemas/lifetime';
import type { List } from '@/lib/schemas/replies';
import type { keptSnapshotsParams, SnapshotView } from '@/lib/snapshots/api';
import { isDestroyed } from '@/lib/snapshots/destroyed';
import { snapshotErasures } from '@/lib/snapshots/effects';
import { isRestore, phaseOf, type SnapshotJournal } from '@/lib/snapshots/journal';
import { MAY_NOT_BE_ERASED, NOT_ERASED } from '@/lib/snapshots/unerased';
import { homeOf, snapshotView } from '@/lib/snapshots/views';
import type { Context, WriteContext } from '../cluster/cluster';
import { openSnapshot } from './find';
import { requireRightToErase } from './required';

export async function deleteSnapshot(
  context: Context,
  place: { namespace: string; id: string },
  query: PlanQuery = {},
): Promise<Planned<SnapshotView>> {
  const { opened, snapshot, home } = await openSnapshot(context, place, { write: true });
  const { actor, fleet } = opened;
  const controlPlane = isDestroyed(snapshot.clusterPath, fleet) ? undefined : fleet.controlPlanes.get(home);
  if (controlPlane && isProtected(controlPlane) && !(await actor.can(protectionPermission(home))))
    throw new AppError('Protected', `"${home.name}" is protected, so only an owner may delete its snapshots.`);
  const { plan, remains } = await erase(opened, home, snapshot.clusterPath, [snapshot], query);
  return { ...snapshotView(snapshot, home, fleet), remains, plan };
}

export async function deleteKeptSnapshots(
  { cluster, actor }: Context,
  { namespace, clusterPath }: z.infer<typeof keptSnapshotsParams>,
  query: PlanQuery = {},
): Promise<Planned<List<SnapshotView>>> {
  const opened = await cluster.open(actor, kubeconfigPermission({ namespace }), { write: true });
  const { fleet } = opened;
  const kept = isDestroyed(clusterPath, fleet) ? opened.services.snapshots.keptOn(clusterPath) : [];
  const own = kept.filter((each) => homeOf(each, fleet)?.namespace === namespace);
  const home = own[0] && homeOf(own[0], fleet);
  if (!home) throw new AppError('NotFound', `${namespace} keeps no snapshots of a destroyed control plane there.`);
  const { plan, remains } = await erase(opened, home, clusterPath, own, query);
  return { items: own.map((each) => ({ ...snapshotView(each, home, fleet), remains })), plan };
}

async function erase(
  opened: WriteContext,
  { namespace, name }: Holder,
  clusterPath: string,
  doomed: SnapshotJournal[],
  query: PlanQuery,
): Promise<{ plan: Plan; remains?: string }> {
  const { actor, services } = opened;
  const snapshots = services.snapshots;
  const freeze = opened.fleet.freezeAt(clusterPath);
  if (freeze && doomed.some((each) => isKeptByFreeze(each, freeze)))
    throw new AppError('Frozen', frozenMessage(name, freeze, 'its snapshots from before the freeze cannot be deleted'));
  await requireRightToErase(opened, doomed);
  const jobs = snapshots.on(clusterPath);
  const isBusy = (snapshot: SnapshotJournal): boolean =>
    phaseOf(snapshot) === 'Running' ||
    snapshots.isInUse(snapshot.id) ||
    jobs.some((each) => isRestore(each) && each.undo === snapshot.id && phaseOf(each) === 'Running');
  const busy = doomed.find(isBusy);
  if (busy)
    throw new AppError(
      'InUse',
      `The snapshot ${busy.id} is being taken, or a restore needs it. Try again when that has ended.`,
    );
  const effects = snapshotErasures(doomed, jobs);
  if ((await snapshots.unerased.keys()).length > 0)
    for (const effect of effects) effect.note = [effect.note, MAY_NOT_BE_ERASED].filter(Boolean).join(' ');
  const plan = confirmPlan(effects, query, name || undefined);
  if (query.dryRun) return { plan };

  const erased: string[] = [];
  let remains: string | undefined;
  try {
    for (const snapshot of doomed) {
      if (!(await snapshots.remove(snapshot))) remains = NOT_ERASED;
      erased.push(snapshot.id);
    }
  } finally {
    const which = erased.length === 1 ? `the snapshot ${erased[0]}` : plural(erased.length, 'snapshot');
    const action = `deleted ${which}${remains ? ', which the store could not erase yet' : ''}`;
    if (erased.length > 0) actor.record({ namespace, controlPlane: name, action });
  }
  return { plan, remains };
}
