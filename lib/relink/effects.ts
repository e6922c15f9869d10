import type { Effect } from '../plan/api';
import type { Forest } from '../tenants/forest';
import { roleChanges, roleEffects, type RoleChange } from '../tenants/roles';
import { hasSubject, roleNameOf } from '../tenants/subjects';
import type { Tree } from '../tenants/tree';
import { TrialForest } from '../tenants/trial';
import { forgottenTree, relinkedTree, type Relink } from './plan';

const NOTES = {
  relink:
    'Relink only what was restored. If another team has taken the name since, this gives them the data of the team before.',
  forget: 'It stays under Retained data, for a platform admin to reattach or purge.',
};

/** Which data a relink gives to whom, and which roles are then inherited. With `forget`, what is given up instead. */
export function relinkEffects(forest: Forest, chosen: Relink[], forget = false, tree: Tree = forest.tree): Effect[] {
  const linked = new TrialForest(forest, relinkedTree(tree, chosen));
  const reach = new Set(chosen.flatMap(({ view, uid }) => (uid ? linked.reachOf(view.name) : [])));
  const changes = forget
    ? roleChanges(linked, new TrialForest(forest, forgottenTree(tree, chosen)), reach).map((each) => ({
        ...each,
        tenants: each.tenants.filter((name) => isStillCopied(forest, name, each)),
      }))
    : roleChanges(new TrialForest(forest, tree), linked, reach);
  return [
    ...chosen.flatMap((each) => dataEffects(each, forget)),
    ...roleEffects(forest, changes, { tenant: '', visibility: 'all' }),
  ];
}

function dataEffects({ view: { name, paths }, uid, earlierUid }: Relink, forget: boolean): Effect[] {
  return paths.map(({ clusterPath }): Effect => {
    const data = { what: 'cluster path', part: 'data', name: clusterPath, pin: `${earlierUid} ${uid}` };
    return forget
      ? { type: 'kept', ...data, note: NOTES.forget }
      : { type: 'access-gained', ...data, who: { kind: 'Tenant', name }, note: NOTES.relink };
  });
}

/** A namespace that was made again has inherited roles only if their copies were restored with it. */
function isStillCopied(forest: Forest, namespace: string, { grant }: RoleChange): boolean {
  return forest
    .bindingsIn(namespace)
    .filter((binding) => forest.isCopy(binding) && roleNameOf(binding) === grant.role)
    .some((binding) => hasSubject(binding, grant));
}
