import type { z } from 'zod';
import { AppError } from '@/lib/errors';
import type { RetainedPage } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import type { pageQuery } from '@/lib/findings/requests';
import { describeRetained, purgerOf, retainedClaim } from '@/lib/findings/retained';
import { keyOf, type Ref } from '@/lib/kube/object';
import { silenceRemedy } from '@/lib/operator/silence';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { hasOperatorFinalizer, readyCondition } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { openAudit } from '../audit/auditor';
import type { Context, Opened } from '../cluster/cluster';
import { create } from '../control-planes/create';
import { deleteGuarded } from '../control-planes/delete';
import { Operator } from '../operator/operator';
import { waitUntil } from '../process/timing';

const OPERATOR_WAIT_MS = 45_000;

export async function listRetained(context: Context, query: z.infer<typeof pageQuery>): Promise<RetainedPage> {
  const { audit, rights } = await openAudit(context);
  const { items, total } = queryFindings(audit, { ...query, code: 'RetainedData' }, rights, Date.now());
  const { fleet } = audit.inputs.network;
  return {
    items: items.flatMap(({ clusterPath = '' }) => describeRetained(clusterPath, fleet) ?? []),
    total,
    denied: await context.cluster.writeDenial(context.actor, PLATFORM_ADMIN),
    forbidden: hasNoRights(rights),
  };
}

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

async function destroy(opened: Opened, { metadata }: ControlPlane, path: string): Promise<void> {
  // Deleted before the operator has put its finalizer on it, it would simply vanish and leave the data.
  const isTakenUp = (): boolean => {
    const current = opened.fleet.controlPlanes.get(metadata);
    return current !== undefined && hasOperatorFinalizer(current) && readyCondition(current)?.status === 'True';
  };
  await waitUntil('the operator', isTakenUp, { timeoutMs: OPERATOR_WAIT_MS, signal: opened.cluster.signal }).catch(
    () => {
      const message = `Nothing has been erased: the operator has not made ${keyOf(metadata)} Ready. Purge again once it has. ${silenceRemedy(opened.use(Operator).state)}`;
      throw new AppError('Unavailable', message);
    },
  );

  await deleteGuarded(opened, metadata, { policy: 'Destroy', clusterPath: path });
}
