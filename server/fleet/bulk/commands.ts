import type { BulkJob, BulkRequest, StoredRow } from '@/lib/bulk/api';
import { bulkView } from '@/lib/bulk/journal';
import { AppError } from '@/lib/errors';
import { isEmpty } from '@/lib/fleet/query';
import type { PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { describeDenial, permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { List } from '@/lib/schemas/replies';
import type { Context, WriteContext } from '../../cluster/cluster';
import { judgeRows } from './preview';

type Id = { id: string };

/** Each row is reviewed when its turn comes. This keeps those who can change nothing from storing jobs. */
async function openForWrites({ cluster, actor }: Context): Promise<WriteContext> {
  const opened = await cluster.openList(actor, { write: true });
  if (isEmpty(await actor.visibility('patch')) && isEmpty(await actor.visibility('delete')))
    throw new AppError('Forbidden', describeDenial(permission('patch', CONTROL_PLANES)));
  return opened;
}

export async function startBulkChange(
  context: Context,
  { action, targets }: BulkRequest,
  query: PlanQuery = {},
): Promise<BulkJob> {
  const opened = await openForWrites(context);
  const judged = query.confirm === undefined ? [] : await judgeRows(opened, action, targets);
  confirmPlan(
    judged.flatMap(({ effects }) => effects),
    query,
  );
  // Each row carries its own part of the plan, since its turn may come much later.
  const rows = targets.map((target, index): StoredRow => ({
    ...target,
    outcome: 'pending',
    confirm: judged[index] && planOf(judged[index].effects).confirmation,
  }));
  return bulkView(await opened.services.bulkChanges.start(context, action, rows));
}

export async function resumeBulkChange(context: Context, { id }: Id): Promise<BulkJob> {
  return bulkView(await (await openForWrites(context)).services.bulkChanges.resume(context, id));
}

/** It changes no control plane, so it works for a user who has lost their rights, and during a migration. */
export async function abandonBulkChange({ cluster, actor }: Context, { id }: Id): Promise<BulkJob> {
  const { services } = await cluster.openList(actor);
  return bulkView(await services.bulkChanges.abandon(actor.identity, id));
}

export async function getBulkChange({ cluster, actor }: Context, { id }: Id): Promise<BulkJob> {
  const { services } = await cluster.openList(actor);
  return bulkView(await services.bulkChanges.read(actor.identity.username, id));
}

export async function listBulkChanges(
  { cluster, actor }: Context,
  { limit }: { limit?: number },
): Promise<List<BulkJob>> {
  const changes = (await cluster.openList(actor)).services.bulkChanges;
  const { username } = actor.identity;
  const ids = (await changes.idsOf(username)).slice(0, limit);
  return { items: await Promise.all(ids.map(async (id) => bulkView(await changes.read(username, id)))) };
}
