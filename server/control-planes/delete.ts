import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import { ownsItsData } from '@/lib/control-planes/deletion';
import type { deleteQuery } from '@/lib/control-planes/requests';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { Plan } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { kubeconfigPermission, permission } from '@/lib/rbac/permissions';
import { pathOf, policyOf } from '@/lib/schemas/control-plane';
import type { DeletionPolicy } from '@/lib/schemas/enums';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Context, WriteContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { enforce, requireVersion } from '../cluster/guarded';
import { isOutage, retryOnConflict } from '../kube/errors';
import { requireRightToErase } from '../snapshots/required';
import { effectsOfDeletion } from './effects';

interface Expected extends z.infer<typeof deleteQuery> {
  clusterPath?: string;
  resourceVersion?: string;
}

interface Deletion {
  clusterPath: string;
  deletionPolicy: DeletionPolicy;
  plan: Plan;
}

export async function deleteControlPlane(
  { cluster, actor }: Context,
  ref: Ref,
  expected: Expected = {},
): Promise<Ref & Deletion> {
  const opened = await cluster.open(actor, permission('delete', CONTROL_PLANES, ref), { write: true });
  if (expected.eraseSnapshots) await actor.require(kubeconfigPermission(ref), { now: true });
  const deletion = await deleteGuarded(opened, ref, expected);
  if (!expected.dryRun) actor.record(...writeEvents(CONTROL_PLANES, { metadata: ref }, undefined));
  return { ...ref, ...deletion };
}

/** Deletes a control plane as the actor, if it is still what they expect and the guards allow it. */
export function deleteGuarded(opened: WriteContext, ref: Ref, expected: Expected): Promise<Deletion> {
  const { actor, fleet } = opened;
  const { claims, snapshots } = opened.services;
  return retryOnConflict(async () => {
    const object = await readControlPlane(opened, ref);
    const policy = policyOf(object, fleet);
    const clusterPath = pathOf(object);
    const changed = (field: string, how: string): AppError =>
      new AppError('Conflict', `${how}. Nothing was deleted.`, { field });
    if (expected.uid && expected.uid !== object.metadata.uid)
      throw changed('uid', `"${ref.name}" has been replaced by another of the same name`);
    requireVersion(object, expected.resourceVersion);
    if (expected.policy && expected.policy !== policy) throw changed('policy', `The deletion policy is now ${policy}`);
    if (expected.clusterPath && expected.clusterPath !== clusterPath)
      throw changed('clusterPath', `The cluster path is now "${clusterPath}"`);

    enforce({ action: 'delete', object }, fleet, await claims.live(object));
    if (expected.eraseSnapshots && ownsItsData(object, fleet))
      await requireRightToErase(
        opened,
        snapshots.keptOn(clusterPath),
        ', or delete the control plane and keep its snapshots',
      );
    const plan = confirmPlan(effectsOfDeletion(opened, object, expected.eraseSnapshots), expected, ref.name);
    const deletion = { clusterPath, deletionPolicy: policy, plan };
    if (expected.dryRun) return deletion;

    await claims.prepareDeletion(object);
    await opened.services.deletions.note(object, actor.identity.username);
    if (expected.eraseSnapshots) await snapshots.eraseWithControlPlane(object);
    // An earlier request to erase them may have been cut off before its delete.
    else if (!object.metadata.deletionTimestamp && snapshots.erasuresOn(clusterPath).length > 0)
      await snapshots.keepWithControlPlane(object);
    // The resourceVersion is a precondition, so the path and policy that were judged are the ones that apply.
    await actor.client.delete(CONTROL_PLANES, object.metadata).catch(async (error: unknown) => {
      if (expected.eraseSnapshots && !isOutage(error)) await snapshots.keepWithControlPlane(object);
      throw error;
    });
    return deletion;
  });
}
