import { z } from 'zod';
import { holderKey } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { frozenProblems } from '@/lib/guards/freeze';
import { compareText, keyOf, type Ref } from '@/lib/kube/object';
import type { PlanQuery } from '@/lib/plan/api';
import { kubeconfigPermission, protectionPermission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { isProtected } from '@/lib/schemas/lifetime';
import type { List } from '@/lib/schemas/replies';
import {
  snapshotRequest,
  snapshotsQuery,
  type RestoreRequest,
  type RestoreView,
  type SnapshotList,
  type SnapshotView,
} from '@/lib/snapshots/api';
import { isDestroyed } from '@/lib/snapshots/destroyed';
import {
  isRestore,
  isSnapshot,
  newJobId,
  newJournal,
  phaseOf,
  RESTORE_FORMAT,
  type ContentsJournal,
  type RestoreJournal,
  type SnapshotJournal,
} from '@/lib/snapshots/journal';
import { noChanges } from '@/lib/snapshots/report';
import { MOST_MANUAL_SNAPSHOTS } from '@/lib/snapshots/retention';
import { isUpload } from '@/lib/snapshots/uploads';
import { homeOf, restoreView, snapshotView } from '@/lib/snapshots/views';
import type { Context, WriteContext, ReadContext } from '../cluster/cluster';
import { findControlPlane, readControlPlane } from '../cluster/find';
import { refuseOn } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { checkedCredentials } from '../shared-server/access';
import { cancelContentsJob } from './cancel';
import { openSnapshot, usableSnapshot } from './find';
import { SNAPSHOTS_OFF } from './snapshots';

type InNamespace = { namespace: string };

export async function createSnapshot(
  context: Context,
  ref: Ref,
  { purpose }: z.infer<typeof snapshotRequest>,
): Promise<{ id: string }> {
  const { opened, journal } = await openForJob(context, ref);
  const snapshot: SnapshotJournal = { ...journal, purpose };
  const id = await opened.services.snapshots.ask(snapshot, (others) => {
    const peers = others.filter((each) => isSnapshot(each) && each.purpose === purpose && phaseOf(each) !== 'Failed');
    // One that has not begun will hold all that this one would.
    const waiting = peers.find(
      (each) =>
        phaseOf(each) === 'Running' && each.steps.length === 0 && each.controlPlaneUid === journal.controlPlaneUid,
    );
    if (waiting && !others.some((each) => isRestore(each) && phaseOf(each) === 'Running')) return waiting;
    if (purpose === 'manual' && peers.length >= MOST_MANUAL_SNAPSHOTS)
      throw new AppError(
        'Conflict',
        `A control plane can have ${MOST_MANUAL_SNAPSHOTS} snapshots that were taken by hand. Delete one first.`,
      );
    return undefined;
  });
  context.actor.record({ namespace: ref.namespace, controlPlane: ref.name, action: `asked for the snapshot ${id}` });
  return { id };
}

export async function listSnapshots(
  { cluster, actor }: Context,
  { namespace }: InNamespace,
  { controlPlane: name, destroyed, uploaded }: z.infer<typeof snapshotsQuery>,
): Promise<SnapshotList> {
  const { services, fleet, judge } = await cluster.open(actor, kubeconfigPermission({ namespace, name }));
  const snapshots = services.snapshots;
  const isNameReused = name !== undefined && fleet.controlPlanes.get({ namespace, name }) !== undefined;
  const listsKept = (destroyed ?? !isNameReused) && (await actor.can(kubeconfigPermission({ namespace })));
  const items = [...snapshots.pathsOf(fleet.claims.holderFor({ namespace, name: '' }).namespaceUid)]
    .filter((path) => (judge((all) => isDestroyed(path, all)) ? listsKept : !destroyed))
    .flatMap((path) => snapshots.on(path).filter(isSnapshot))
    .filter((snapshot) => uploaded === undefined || uploaded === isUpload(snapshot))
    .flatMap((snapshot) => {
      const home = homeOf(snapshot, fleet);
      return home?.namespace === namespace && (name ?? home.name) === home.name
        ? judge((all) => snapshotView(snapshot, home, all))
        : [];
    })
    .sort((a, b) => compareText(b.createdAt, a.createdAt));
  return { items, off: snapshots.isOn ? undefined : SNAPSHOTS_OFF, waiting: await snapshots.keyObstacle() };
}

export async function getSnapshot(context: Context, place: InNamespace & { id: string }): Promise<SnapshotView> {
  const { opened, snapshot, home } = await openSnapshot(context, place);
  return snapshotView(snapshot, home, opened.fleet);
}

export async function createRestore(
  context: Context,
  ref: Ref,
  request: RestoreRequest,
  query: PlanQuery = {},
): Promise<{ id: string }> {
  const { snapshot, prune = false, withoutUndo, namespaces, objects } = request;
  const dryRun = request.dryRun === true || query.dryRun === true;
  const { opened, journal, controlPlane } = await openForJob(context, ref);
  if (!dryRun) refuseOn(frozenProblems(controlPlane, opened.fleet, 'nothing can be restored into it'));
  await usableSnapshot(opened, snapshot, 'snapshot');
  if (withoutUndo) await requireRightToLose(opened, ref);
  const undo = withoutUndo ? undefined : newJobId();
  const restore: RestoreJournal = {
    ...journal,
    ...noChanges(),
    ...(dryRun ? { kind: 'preview' } : { kind: 'restore', undo, confirm: query.confirm }),
    snapshot,
    prune,
    withoutUndo,
    chosen: { namespaces, objects },
  };
  const id = await opened.services.snapshots.ask(restore);
  const part = (namespaces ?? objects) ? 'part of ' : '';
  if (!dryRun)
    context.actor.record({
      namespace: ref.namespace,
      controlPlane: ref.name,
      action: `began to restore ${part}the snapshot ${snapshot}${prune ? ', with prune' : ''}${withoutUndo ? ', without an undo' : ''}`,
    });
  return { id };
}

/** Only an owner may delete the undo of a protected control plane, so the same goes for doing without one. */
async function requireRightToLose({ actor, fleet }: WriteContext, ref: Ref): Promise<void> {
  const controlPlane = fleet.controlPlanes.get(ref);
  if (controlPlane && isProtected(controlPlane) && !(await actor.can(protectionPermission(ref))))
    throw new AppError('Protected', `"${ref.name}" is protected, so only an owner may restore it without an undo.`);
}

export async function listRestores({ cluster, actor }: Context, ref: Ref): Promise<List<RestoreView>> {
  const opened = await cluster.open(actor, kubeconfigPermission(ref));
  const controlPlane = await findControlPlane(opened, ref);
  const restores = opened.services.snapshots.on(pathOf(controlPlane)).filter(isRestore);
  return {
    items: restores
      .filter((each) => each.kind !== 'preview' && isAbout(each, controlPlane, opened))
      .map((each) => restoreView(each, ref)),
  };
}

export async function getRestore(
  { cluster, actor }: Context,
  { id, ...ref }: Ref & { id: string },
): Promise<RestoreView> {
  return restoreView(await findRestore(await cluster.open(actor, kubeconfigPermission(ref)), ref, id), ref);
}

/** A restore that has ended is left as it is, so the call can be repeated. */
export async function cancelRestore(
  { cluster, actor }: Context,
  { id, ...ref }: Ref & { id: string },
): Promise<RestoreView> {
  const opened = await cluster.open(actor, kubeconfigPermission(ref), { now: true });
  return restoreView(await cancelContentsJob(opened, await findRestore(opened, ref, id)), ref);
}

async function findRestore(opened: ReadContext, ref: Ref, id: string): Promise<RestoreJournal> {
  const [controlPlane, restore] = await Promise.all([
    findControlPlane(opened, ref),
    opened.services.snapshots.read(RESTORE_FORMAT, id),
  ]);
  if (restore && isAbout(restore, controlPlane, opened)) return restore;
  throw new AppError('NotFound', `${keyOf(ref)} has no restore ${id}.`);
}

/** A restore stays with the namespace that asked for it, since its snapshot may have been of another control plane there. */
function isAbout({ clusterPath, holder }: RestoreJournal, controlPlane: ControlPlane, { fleet }: ReadContext): boolean {
  return (
    clusterPath === pathOf(controlPlane) &&
    holderKey(holder) === holderKey(fleet.claims.holderFor(controlPlane.metadata))
  );
}

/** Refuses now what the leader would only find out later. */
async function openForJob(
  { cluster, actor }: Context,
  ref: Ref,
): Promise<{ opened: WriteContext; journal: ContentsJournal; controlPlane: ControlPlane }> {
  const opened = await cluster.open(actor, kubeconfigPermission(ref), { write: true });
  opened.services.snapshots.requireOn();
  const controlPlane = await readControlPlane(opened, ref);
  const { uid, deletionTimestamp } = controlPlane.metadata;
  if (deletionTimestamp) throw new AppError('Conflict', `${keyOf(ref)} is being deleted.`);
  opened.services.jobs.requireUnmoved({ namespace: ref.namespace, clusterPath: pathOf(controlPlane) });
  await Promise.all([
    checkedCredentials(opened.services, controlPlane),
    seenIn(opened.fleet.controlPlanes, controlPlane),
  ]);
  const place = { clusterPath: pathOf(controlPlane), holder: opened.fleet.claims.holderFor(ref), controlPlaneUid: uid };
  return { opened, controlPlane, journal: newJournal(place, actor.identity.username) };
}
