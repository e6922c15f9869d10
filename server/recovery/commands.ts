import { AppError } from '@/lib/errors';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { RecoveryRequest, RecoveryView } from '@/lib/recovery/api';
import { reportOn, type Refusals } from '@/lib/recovery/report';
import { writeRolesIn } from '@/lib/tenants/write-roles';
import type { Context } from '../cluster/cluster';
import { openTree, requireWebhook } from '../tenants/change';
import { openRecovery, type Opened } from './open';
import { RecoveryRun } from './run';

function viewOf({ overview, chosen }: Opened, refusals?: Refusals): RecoveryView {
  if (!chosen) return { ...overview, parts: [], controlPlanes: [], left: [] };
  const report = reportOn(chosen.plan, chosen.fillingOf, refusals);
  return { ...overview, ...report, from: chosen.source.id, notes: [...overview.notes, ...report.notes] };
}

export async function getRecovery({ cluster, actor }: Context, { from }: RecoveryRequest): Promise<RecoveryView> {
  return viewOf(await openRecovery(await cluster.openAsAdmin(actor), from));
}

export async function recover(
  context: Context,
  request: RecoveryRequest,
  query: PlanQuery = {},
): Promise<Planned<RecoveryView>> {
  return (await startRecovery(context, request, query))();
}

/** Rebuilds the cluster. It resolves to a function that reports from the caches how far the leader has got since. */
export async function startRecovery(
  context: Context,
  { from }: RecoveryRequest,
  query: PlanQuery,
): Promise<() => Planned<RecoveryView>> {
  const opened = await openTree(context, PLATFORM_ADMIN);
  const recovery = await openRecovery(opened, from);
  const { chosen, overview } = recovery;
  if (!chosen) throw new AppError('Conflict', [overview.obstacle, ...overview.notes].join(' '), { field: 'from' });
  await opened.services.snapshots.requireCloning();
  requireWebhook(opened, undefined, (gap) => writeRolesIn(opened.forest, gap, chosen.plan.missing('members')));
  const plan = confirmPlan(chosen.plan.effects(Date.now()), query);
  const run = new RecoveryRun(opened, chosen);
  if (!query.dryRun) {
    opened.actor.record({
      action: `began to recover the state ${chosen.source.id}, which was saved at ${chosen.source.version.savedAt}`,
    });
    await run.run();
  }
  return () => ({ ...viewOf(recovery, run.refusals), plan });
}
