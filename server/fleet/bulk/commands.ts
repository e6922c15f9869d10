import type {
  BulkAction,
  BulkJob,
  BulkPreview,
  BulkPreviewRequest,
  BulkRequest,
  BulkTarget,
  Outcome,
  SelectionRequest,
  StoredRow,
} from '@/lib/bulk/api';
import { afterAction, idleReason } from '@/lib/bulk/effect';
import { bulkView } from '@/lib/bulk/journal';
import { AppError } from '@/lib/errors';
import { isEmpty, MAX_BULK_ROWS } from '@/lib/fleet/query';
import { guard } from '@/lib/guards/guard';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import type { Effect, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { isErasing } from '@/lib/plan/words';
import {
  describeDenial,
  describeDenialEverywhere,
  kubeconfigPermission,
  permission,
  protectionPermission,
  type Permission,
} from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { List } from '@/lib/schemas/replies';
import type { Context, ReadContext, WriteContext } from '../../cluster/cluster';
import { effectsOfDeletion, effectsOfEdit } from '../../control-planes/effects';
import { mapAtOnce } from '../../process/timing';
import { queryFleet } from '../list';

type Id = { id: string };

/** Each row is reviewed when its turn comes. This keeps those who can change nothing from storing jobs. */
async function openForWrites({ cluster, actor }: Context): Promise<WriteContext> {
  const opened = await cluster.openList(actor, { write: true });
  if (isEmpty(await actor.visibility('patch')) && isEmpty(await actor.visibility('delete')))
    throw new AppError('Forbidden', describeDenialEverywhere('patch'));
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
  return { items: (await changes.latest(actor.identity.username, limit)).map(bulkView) };
}

const REVIEWS_AT_ONCE = 8;

interface JudgedRow {
  item: BulkPreview['items'][number];
  /** Set for a row that would be changed. */
  target?: BulkTarget;
  effects: Effect[];
}

export async function previewBulkChange(
  { cluster, actor }: Context,
  request: BulkPreviewRequest,
): Promise<BulkPreview> {
  const opened = await cluster.openList(actor, { filter: request.filter?.namespace, write: true });
  const rows = await judgeRows(opened, request.action, await chosenBy(opened, request));
  const items = rows.map(({ item }) => item);
  return {
    items,
    destroyed: items.filter(({ destroys }) => destroys).length,
    refused: items.filter(({ outcome }) => outcome === 'refused').length,
    targets: rows.flatMap(({ target }) => target ?? []),
    plan: planOf(rows.flatMap(({ effects }) => effects)),
  };
}

/** From the cache, by the guards that the job's writes will pass again. */
function judgeRows(opened: WriteContext, action: BulkAction, refs: Required<Ref>[]): Promise<JudgedRow[]> {
  const { fleet } = opened;
  if (action.type === 'schedule' && action.snapshotSchedule) opened.services.snapshots.requireOn();
  return mapAtOnce(REVIEWS_AT_ONCE, refs, async ({ namespace, name }) => {
    // The rights come first, so that a refusal says nothing of what exists.
    const denial = await denialOf(opened, action, { namespace, name });
    const found = denial ? undefined : fleet.controlPlanes.get({ namespace, name });
    const verdict = found
      ? await verdictOn(opened, action, found)
      : ({ outcome: 'refused', reason: denial ?? 'It does not exist.' } as const);
    const item = { namespace, name, ...verdict, destroys: false };
    if (!found || verdict.outcome !== 'pending') return { item, effects: [] };

    const { policy } = effectivePolicy(found, fleet.classOf(found));
    const after = afterAction(action, found, fleet);
    const effects = after ? effectsOfEdit(opened, found, after) : effectsOfDeletion(opened, found);
    return {
      item: { ...item, destroys: effects.some(isErasing) },
      target: { namespace, name, uid: found.metadata.uid ?? '', deletionPolicy: policy },
      effects,
    };
  });
}

export async function selectControlPlanes(
  { cluster, actor }: Context,
  { filter, among }: SelectionRequest,
): Promise<List<Required<Ref>>> {
  const opened = await cluster.openList(actor, { filter: filter.namespace });
  const wanted = new Set(among?.map(keyOf));
  const rows = among
    ? (await queryFleet(opened, { ...filter, limit: Infinity })).items.filter((row) => wanted.has(keyOf(row)))
    : await chosenBy(opened, { filter });
  return { items: rows.map(({ namespace, name }) => ({ namespace, name })) };
}

async function chosenBy(
  opened: ReadContext,
  { controlPlanes, filter }: Omit<BulkPreviewRequest, 'action'>,
): Promise<Required<Ref>[]> {
  if (controlPlanes) return [...new Map(controlPlanes.map((ref) => [keyOf(ref), ref])).values()];
  const { items, total } = await queryFleet(opened, { ...filter, limit: MAX_BULK_ROWS });
  if (total <= MAX_BULK_ROWS) return items;
  const message = `The filter matches ${count(total)} control planes, and one job takes at most ${count(MAX_BULK_ROWS)}. Narrow the filter.`;
  throw new AppError('TooLarge', message, { field: 'filter' });
}

/** A right in the whole namespace is one review for all its rows. */
async function may({ actor }: Context, wanted: Permission): Promise<boolean> {
  return (await actor.can({ ...wanted, name: undefined })) || actor.can(wanted);
}

async function denialOf(context: Context, { type }: BulkAction, ref: Ref): Promise<string | undefined> {
  const wanted = [permission(type === 'delete' ? 'delete' : 'patch', CONTROL_PLANES, ref)];
  if (type === 'protect' || type === 'unprotect') wanted.push(protectionPermission(ref));
  if (type === 'schedule') wanted.push(kubeconfigPermission(ref));
  for (const each of wanted) if (!(await may(context, each))) return describeDenial(each);
}

async function verdictOn(opened: WriteContext, action: BulkAction, previous: ControlPlane): Promise<Outcome> {
  const reason = idleReason(action, previous, opened.fleet, Date.now());
  if (reason) return { outcome: 'unchanged', reason };
  const object = afterAction(action, previous, opened.fleet);
  const mayProtect = await may(opened, protectionPermission(previous.metadata));
  const problems = guard(
    object ? { action: 'update', object, previous, mayProtect } : { action: 'delete', object: previous },
    opened.fleet,
  );
  const refusal = problems.find(({ blocking }) => blocking);
  return refusal ? { outcome: 'refused', reason: refusal.message } : { outcome: 'pending' };
}
