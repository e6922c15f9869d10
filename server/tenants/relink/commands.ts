import { AppError } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { RelinkPlan, RelinkRequest, Unlinked } from '@/lib/relink/api';
import { relinkEffects } from '@/lib/relink/effects';
import { chosenOf, forgottenTree, planRelink, relinkedTree, viewOfRelink } from '@/lib/relink/plan';
import type { List } from '@/lib/schemas/replies';
import type { Context } from '../../cluster/cluster';
import { openTree } from '../change';

export async function previewRelink({ cluster, actor }: Context): Promise<RelinkPlan> {
  const { services, fleet } = await cluster.openAsAdmin(actor);
  return viewOfRelink(planRelink(services.tenants.forest({ current: true }), fleet));
}

/** Gives namespaces that were restored with new UIDs their place in the tree, their quotas and their paths back. */
export async function relink(
  context: Context,
  request: RelinkRequest,
  query: PlanQuery = {},
): Promise<Planned<List<Unlinked>>> {
  const opened = await openTree(context, PLATFORM_ADMIN);
  const { actor, fleet, forest, writer } = opened;
  const { forget } = request;
  const outdated = new AppError(
    'Conflict',
    'Something has changed since the preview, so nothing more was done. Review it again.',
    { field: 'fingerprint' },
  );

  const unlinked = planRelink(forest, fleet);
  if (request.fingerprint && request.fingerprint !== viewOfRelink(unlinked).fingerprint) throw outdated;
  const chosen = chosenOf(unlinked, request);
  const uids = new Map(chosen.map(({ view }) => [view.name, forest.tree.get(view.name)?.uid]));
  for (const { view, uid } of chosen)
    if (((await opened.read(NAMESPACES, { name: view.name }))?.metadata.uid ?? '') !== uid) throw outdated;
  const items = chosen.map(({ view }) => view);
  const plan = confirmPlan(relinkEffects(forest, chosen, forget), query);
  if (query.dryRun) return { items, plan };

  // The tree last: until it is written the namespace counts as replaced, so a relink that is cut short can be repeated.
  const { relinker, snapshots } = opened.services;
  for (const each of chosen) {
    await relinker.settleClaims(each, { forget });
    if (forget || !each.earlierUid) continue;
    await relinker.carryActivity(each.earlierUid, each.uid);
    await snapshots.relink(each.earlierUid, each.uid);
  }
  await writer.change(
    chosen.flatMap(({ view, entry }) => [view.name, entry?.parent]),
    (tree) => {
      if ([...uids].some(([name, uid]) => tree.get(name)?.uid !== uid)) throw outdated;
      return (forget ? forgottenTree : relinkedTree)(tree, chosen);
    },
  );

  for (const { view } of chosen) {
    const action = forget ? `forgot what Planedeck knew of ${view.name}` : `relinked ${view.name}`;
    actor.record({ action }, ...(forget ? [] : [{ namespace: view.name, action }]));
  }
  return { items, plan };
}
