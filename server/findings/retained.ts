import type { z } from 'zod';
import { claimRef } from '@/lib/claims/claim';
import { AppError, isAppError } from '@/lib/errors';
import type { RetainedPage, RetainedPath } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import type { pageQuery } from '@/lib/findings/requests';
import { describeRetained, purgerOf, retainedClaim } from '@/lib/findings/retained';
import { UNREADABLE_CLAIM } from '@/lib/findings/rules/sides';
import { keyOf, type Ref } from '@/lib/kube/object';
import { silenceRemedy } from '@/lib/operator/silence';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { hasOperatorFinalizer, readyCondition } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { openAudit } from '../audit/auditor';
import { ClaimKeeper } from '../claims/keeper';
import type { Context, Opened } from '../cluster/cluster';
import { seenIn } from '../cluster/seen';
import { create } from '../control-planes/create';
import { deleteGuarded } from '../control-planes/delete';
import { Operator } from '../operator/operator';
import { waitUntil } from '../process/timing';

const OPERATOR_WAIT_MS = 45_000;

export async function listRetained(context: Context, query: z.infer<typeof pageQuery>): Promise<RetainedPage> {
  const { audit, rights } = await openAudit(context);
  const { items, total } = queryFindings(audit, { ...query, code: 'RetainedData' }, rights, Date.now());
  const { fleet } = audit.inputs.network;
  const retained = items.flatMap(({ clusterPath = '' }) => describeRetained(clusterPath, fleet) ?? []);
  return {
    items: await Promise.all(
      retained.map(async (item) => ({ ...item, reattachDenied: await reattachDenial(context, item) })),
    ),
    total,
    denied: await context.cluster.writeDenial(context.actor, PLATFORM_ADMIN),
    forbidden: hasNoRights(rights),
  };
}

/** A tenant is shown only what their own namespace left, and may take that back unless it was meant to be erased. */
async function reattachDenial(
  { cluster, actor }: Context,
  { namespace, name, underDestroy, purging }: RetainedPath,
): Promise<string | null> {
  if (!name) return UNREADABLE_CLAIM;
  if (purging) return 'It is being purged. Call that off first.';
  const isAdminsAlone = underDestroy || (await actor.isPlatformAdmin());
  return cluster.writeDenial(
    actor,
    isAdminsAlone ? PLATFORM_ADMIN : permission('create', CONTROL_PLANES, { namespace }),
  );
}

/** On the control plane through which a path is purged: the claim's `data` before, for calling the purge off. */
const EARLIER_CLAIM = 'planedeck.dev/earlier-claim';

/**
 * Planedeck never touches etcd. It gives the data to a control plane whose policy is Destroy and deletes that, so the
 * operator erases it. The control plane is named after the path, so a purge that was cut short can be asked for again.
 */
export async function purgeRetained(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
): Promise<Ref & { clusterPath: string }> {
  const ref = purgerOf(clusterPath);
  const opened = await cluster.open(actor, PLATFORM_ADMIN, { write: true });
  for (const verb of ['create', 'delete']) await actor.require(permission(verb, CONTROL_PLANES, ref));
  if (!retainedClaim(clusterPath, opened.fleet)) {
    throw new AppError('NotFound', `No retained data is known at "${clusterPath}", or a control plane uses that path.`);
  }

  const purger =
    (await opened.read(CONTROL_PLANES, ref)) ??
    (await create(opened, {
      ...ref,
      clusterPath,
      deletionPolicy: 'Destroy',
      platformAdmin: true,
      reattach: true,
      annotations: {
        [EARLIER_CLAIM]: JSON.stringify(opened.fleet.claimRecords.get(claimRef(clusterPath))?.data ?? {}),
      },
    }));
  if (!purger.metadata.deletionTimestamp) {
    await destroy(opened, purger, clusterPath).catch((error: unknown) => {
      actor.record({ action: `began to purge the retained data at ${clusterPath}, which did not finish` });
      throw error;
    });
    actor.record({ action: `purged the retained data at ${clusterPath}` });
  }
  return { ...ref, clusterPath };
}

/** Takes away the control plane of a purge that has not ended, under Retain, and gives the claim back. */
export async function cancelPurge(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
): Promise<{ clusterPath: string; mayBeErased: boolean }> {
  const ref = purgerOf(clusterPath);
  const opened = await cluster.open(actor, PLATFORM_ADMIN, { write: true });
  if (!(await opened.read(CONTROL_PLANES, ref)))
    throw new AppError('NotFound', `No purge of "${clusterPath}" is under way.`);
  const { metadata } = await actor.client.patch(CONTROL_PLANES, ref, { spec: { deletionPolicy: 'Retain' } });
  actor.record({ action: `called off the purge of the retained data at ${clusterPath}` });
  await opened.use(ClaimKeeper).giveBack(clusterPath, ref, metadata.annotations?.[EARLIER_CLAIM]);
  await deleteGuarded(opened, ref, { policy: 'Retain', clusterPath });
  return { clusterPath, mayBeErased: metadata.deletionTimestamp !== undefined };
}

async function destroy(opened: Opened, purger: ControlPlane, path: string): Promise<void> {
  const { metadata } = purger;
  await seenIn(opened.fleet.controlPlanes, purger);
  // Deleted before the operator has put its finalizer on it, it would simply vanish and leave the data.
  const isTakenUp = (): boolean => {
    const current = opened.fleet.controlPlanes.get(metadata);
    if (current?.spec.deletionPolicy !== 'Destroy')
      throw new AppError('Conflict', 'Nothing has been erased: the purge was called off.');
    return hasOperatorFinalizer(current) && readyCondition(current)?.status === 'True';
  };
  await waitUntil('the operator', isTakenUp, { timeoutMs: OPERATOR_WAIT_MS, signal: opened.cluster.signal }).catch(
    (error: unknown) => {
      if (isAppError(error)) throw error;
      const message = `Nothing has been erased: the operator has not made ${keyOf(metadata)} Ready. Purge again once it has, or call the purge off. ${silenceRemedy(opened.use(Operator).state)}`;
      throw new AppError('Unavailable', message);
    },
  );

  await deleteGuarded(opened, metadata, { policy: 'Destroy', clusterPath: path });
}
