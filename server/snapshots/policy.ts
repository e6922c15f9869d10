import { AppError } from '@/lib/errors';
import { isVisible } from '@/lib/fleet/query';
import { presentSources, readSource, schedulesOf, OWN } from '@/lib/fleet/schedules';
import type { Ref } from '@/lib/kube/object';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { SnapshotUsage } from '@/lib/snapshots/policy-api';
import { formatSize } from '@/lib/snapshots/size';
import type { Context, ReadContext } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { eventually, openTree, requireTenant } from '../tenants/change';
import { askWhoever, mayOverrule } from './required';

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

/** Ends the schedules of the classes and blueprints that a control plane has left. The snapshots that they took stay. */
export async function releaseSchedules({ cluster, actor }: Context, ref: Ref): Promise<{ released: number }> {
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  const { fleet, services } = opened;
  const controlPlane = await readControlPlane(opened, ref);
  const present = presentSources(controlPlane, fleet);
  const earlier = schedulesOf(controlPlane, fleet)
    .map(({ source }) => source)
    .filter((source) => source !== OWN && !present.includes(source));
  const allowed = await Promise.all(earlier.map((source) => mayOverrule(actor, source)));
  const released = earlier.filter((_, index) => allowed[index]);
  if (earlier[0] && released.length === 0) {
    const { kind, name } = readSource(earlier[0]);
    throw new AppError(
      'Forbidden',
      `The ${kind} "${name}" requires this schedule. ${askWhoever(earlier[0])} to end it.`,
    );
  }
  if (released.length > 0) {
    await services.claims.forgetScheduleSources(pathOf(controlPlane), released);
    const names = released.map(readSource).map(({ kind, name }) => `the ${kind} ${name}`);
    actor.record({
      namespace: ref.namespace,
      controlPlane: ref.name,
      action: `ended the snapshots that ${names.join(' and ')} required`,
    });
  }
  return { released: released.length };
}
