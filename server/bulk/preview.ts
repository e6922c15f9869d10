import { type BulkAction, type BulkPreview, type BulkPreviewRequest, type BulkRow } from '@/lib/bulk/api';
import { afterAction, idleReason } from '@/lib/bulk/effect';
import { AppError } from '@/lib/errors';
import { MAX_BULK_ROWS } from '@/lib/fleet/query';
import { guard } from '@/lib/guards/guard';
import { keyOf, type Ref } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { describeDenial, permission, protectionPermission, type Permission } from '@/lib/rbac/permissions';
import { effectivePolicy } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Context, OpenedList } from '../cluster/cluster';
import { queryFleet } from '../fleet/list';
import { mapAtOnce } from '../process/timing';

const REVIEWS_AT_ONCE = 8;

/** From the cache, by the guards that the job's writes will pass again. */
export async function previewBulkChange(
  { cluster, actor }: Context,
  request: BulkPreviewRequest,
): Promise<BulkPreview> {
  const { action } = request;
  const opened = await cluster.openList(actor, { filter: request.filter?.namespace, write: true });
  const { fleet } = opened;
  const rows = await mapAtOnce(REVIEWS_AT_ONCE, chosenBy(opened, request), async ({ namespace, name }) => {
    // The rights come first, so that a refusal says nothing of what exists.
    const denial = await denialOf(opened, action, { namespace, name });
    const found = denial ? undefined : fleet.controlPlanes.get({ namespace, name });
    const verdict = found
      ? await verdictOn(opened, action, found)
      : ({ outcome: 'refused', reason: denial ?? 'It does not exist.' } as const);
    const target =
      found && verdict.outcome === 'pending'
        ? {
            namespace,
            name,
            uid: found.metadata.uid ?? '',
            deletionPolicy: effectivePolicy(found, fleet.classOf(found)).policy,
          }
        : undefined;
    return {
      target,
      item: { namespace, name, ...verdict, destroys: action.type === 'delete' && target?.deletionPolicy === 'Destroy' },
    };
  });
  const items = rows.map(({ item }) => item);
  return {
    items,
    destroyed: items.filter(({ destroys }) => destroys).length,
    refused: items.filter(({ outcome }) => outcome === 'refused').length,
    targets: rows.flatMap(({ target }) => target ?? []),
  };
}

function chosenBy(opened: OpenedList, { controlPlanes, filter }: BulkPreviewRequest): Required<Ref>[] {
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

async function verdictOn(
  opened: OpenedList,
  action: BulkAction,
  previous: ControlPlane,
): Promise<Pick<BulkRow, 'outcome' | 'reason'>> {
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
