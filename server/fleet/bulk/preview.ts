import type { BulkAction, BulkPreview, BulkPreviewRequest, BulkTarget, Outcome } from '@/lib/bulk/api';
import { afterAction, idleReason } from '@/lib/bulk/effect';
import { AppError } from '@/lib/errors';
import { MAX_BULK_ROWS } from '@/lib/fleet/query';
import { guard } from '@/lib/guards/guard';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import type { Effect } from '@/lib/plan/api';
import { planOf } from '@/lib/plan/plan';
import { isErasing } from '@/lib/plan/words';
import { describeDenial, permission, protectionPermission, type Permission } from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Context, WriteContext } from '../../cluster/cluster';
import { effectsOfDeletion, effectsOfEdit } from '../../control-planes/effects';
import { queryFleet } from '../list';
import { mapAtOnce } from '../../process/timing';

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
  const rows = await judgeRows(opened, request.action, chosenBy(opened, request));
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
export function judgeRows(opened: WriteContext, action: BulkAction, refs: Required<Ref>[]): Promise<JudgedRow[]> {
  const { fleet } = opened;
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
    const after = afterAction(action, found);
    const effects = after ? effectsOfEdit(opened, found, after) : effectsOfDeletion(opened, found);
    return {
      item: { ...item, destroys: effects.some(isErasing) },
      target: { namespace, name, uid: found.metadata.uid ?? '', deletionPolicy: policy },
      effects,
    };
  });
}

function chosenBy(opened: WriteContext, { controlPlanes, filter }: BulkPreviewRequest): Required<Ref>[] {
  if (controlPlanes) return [...new Map(controlPlanes.map((ref) => [keyOf(ref), ref])).values()];
  const { items, total } = queryFleet(opened, { ...filter, limit: MAX_BULK_ROWS });
  if (total <= MAX_BULK_ROWS) return items;
  const message = `The filter matches ${count(total)} control planes, and one job takes ${count(MAX_BULK_ROWS)}. Narrow it.`;
  throw new AppError('TooLarge', message, { field: 'filter' });
}

/** A right in the whole namespace is one review for all its rows. */
async function may({ actor }: Context, wanted: Permission): Promise<boolean> {
  return (await actor.can({ ...wanted, name: undefined })) || actor.can(wanted);
}

async function denialOf(context: Context, { type }: BulkAction, ref: Ref): Promise<string | undefined> {
  const wanted = [permission(type === 'delete' ? 'delete' : 'patch', CONTROL_PLANES, ref)];
  if (type === 'protect' || type === 'unprotect') wanted.push(protectionPermission(ref));
  for (const each of wanted) if (!(await may(context, each))) return describeDenial(each);
}

async function verdictOn(opened: WriteContext, action: BulkAction, previous: ControlPlane): Promise<Outcome> {
  const reason = idleReason(action, previous, Date.now());
  if (reason) return { outcome: 'unchanged', reason };
  const object = afterAction(action, previous);
  const mayProtect = await may(opened, protectionPermission(previous.metadata));
  const problems = guard(
    object ? { action: 'update', object, previous, mayProtect } : { action: 'delete', object: previous },
    opened.fleet,
  );
  const refusal = problems.find(({ blocking }) => blocking);
  return refusal ? { outcome: 'refused', reason: refusal.message } : { outcome: 'pending' };
}
