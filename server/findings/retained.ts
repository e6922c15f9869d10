import { AppError } from '@/lib/errors';
import type { RetainedPage } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { pageQuery, retainedParams } from '@/lib/findings/requests';
import { describeRetained, purgerOf, retainedClaim } from '@/lib/findings/retained';
import type { Fleet } from '@/lib/fleet/fleet';
import { keyOf } from '@/lib/kube/object';
import { silenceRemedy } from '@/lib/operator/silence';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { hasOperatorFinalizer, readyCondition } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { create } from '../control-planes/create';
import { deleteGuarded } from '../control-planes/delete';
import { operation, type Context } from '../http/operation';
import { waitUntil } from '../process/timing';
import { openForWrite, writeRefusal } from '../writes';

const OPERATOR_WAIT_MS = 45_000;

export const listRetained = operation({
  query: pageQuery,
  async run({ runtime, caller, query }): Promise<RetainedPage> {
    const { audit, rights } = await runtime.findings.open(caller);
    const { items, total } = queryFindings(audit, { ...query, code: 'RetainedData' }, rights, Date.now());
    const { fleet } = audit.inputs.network;
    return {
      items: items.flatMap(({ clusterPath = '' }) => describeRetained(clusterPath, fleet) ?? []),
      total,
      denied: writeRefusal(runtime)?.message ?? (await caller.denial(PLATFORM_ADMIN)),
      forbidden: hasNoRights(rights),
    };
  },
});

/**
 * Planedeck never touches etcd. It gives the data to a control plane whose policy is Destroy and deletes that, so the
 * operator erases it. The control plane is named after the path, so a purge that was cut short can be asked for again.
 */
export const purgeRetained = operation({
  params: retainedParams,
  status: 202,
  async run(context) {
    const { runtime, caller, params } = context;
    const { clusterPath } = params;
    const ref = purgerOf(clusterPath);
    const fleet = await openForWrite(context, PLATFORM_ADMIN);
    for (const verb of ['create', 'delete']) await caller.require(permission(verb, CONTROL_PLANES, ref));
    if (!retainedClaim(clusterPath, fleet)) {
      throw new AppError(
        'NotFound',
        `No retained data is known at "${clusterPath}", or a control plane uses that path.`,
      );
    }

    const purger =
      (await runtime.cluster.service.get(CONTROL_PLANES, ref)) ??
      (await create(context, fleet, {
        ...ref,
        clusterPath,
        deletionPolicy: 'Destroy',
        platformAdmin: true,
        reattach: true,
      }));
    if (!purger.metadata.deletionTimestamp) await destroy(context, fleet, purger, clusterPath);
    return { ...ref, clusterPath };
  },
});

async function destroy(context: Context, fleet: Fleet, { metadata }: ControlPlane, path: string): Promise<void> {
  // Deleted before the operator has put its finalizer on it, it would simply vanish and leave the data.
  const isTakenUp = (): boolean => {
    const current = fleet.controlPlanes.get(metadata);
    return current !== undefined && hasOperatorFinalizer(current) && readyCondition(current)?.status === 'True';
  };
  await waitUntil('the operator', isTakenUp, { timeoutMs: OPERATOR_WAIT_MS, signal: context.runtime.signal }).catch(
    () => {
      const message = `Nothing has been erased: the operator has not made ${keyOf(metadata)} Ready. Purge again once it has. ${silenceRemedy(context.runtime.findings.operator)}`;
      throw new AppError('Unavailable', message);
    },
  );

  await deleteGuarded(context, fleet, metadata, { policy: 'Destroy', clusterPath: path });
}
