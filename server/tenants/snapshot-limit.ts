import { AppError } from '@/lib/errors';
import { isVisible } from '@/lib/fleet/query';
import type { Ref } from '@/lib/kube/object';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { SnapshotUsage } from '@/lib/snapshots/policy-api';
import { formatSize } from '@/lib/snapshots/size';
import type { Context, ReadContext } from '../cluster/cluster';
import { eventually, openTree, requireTenant } from './change';

export async function getSnapshotUsage(
  { cluster, actor }: Context,
  { namespace }: { namespace: string },
): Promise<SnapshotUsage> {
  return usageIn(await cluster.openList(actor, { filter: namespace }), namespace);
}

function usageIn({ services, visibility }: ReadContext, namespace: string): SnapshotUsage {
  const { limits } = services.snapshots;
  const organisation = limits.organisationOf(namespace);
  return {
    usedBytes: limits.usedBy(organisation).all,
    ownBytes: limits.usedIn(namespace),
    limitBytes: limits.limitOf(organisation),
    usualLimitBytes: limits.usualLimit,
    organisation: isVisible(visibility, organisation) ? organisation : undefined,
  };
}

/** A lower limit erases nothing, so this has no plan. */
export async function setSnapshotLimit(
  context: Context,
  { name }: Ref,
  { bytes }: { bytes: number | null },
): Promise<SnapshotUsage> {
  const opened = await openTree(context, PLATFORM_ADMIN);
  const { writer, actor } = opened;
  const { limits } = opened.services.snapshots;
  await writer.change([name], async (stored) => {
    await writer.requireLinked([stored.get(name)]);
    const entry = requireTenant(opened, stored, name);
    const organisation = entry.parent ? stored.organisationOf(name) : limits.organisationOf(name);
    if (organisation !== name)
      throw new AppError('Invalid', `${name} shares the limit of ${organisation}. Set it there.`, { field: 'name' });
    return stored.with({ ...entry, snapshotLimit: bytes ?? undefined });
  });
  const limit = bytes ?? limits.usualLimit;
  await eventually(opened, () => limits.limitOf(name) === limit);
  actor.record({ namespace: name, action: `set the limit of snapshots to ${formatSize(limit)}` });
  return usageIn(opened, name);
}
