import { isFromEarlierNamespace, readClaim, type Claim } from '../claims/claim';
import { AppError } from '../errors';
import type { Fleet } from '../fleet/fleet';
import { groupBy } from '../group-by';
import { compareText } from '../kube/object';
import { hash8 } from '../names/parts';
import type { Effect } from '../plan/api';
import { pathOf } from '../schemas/control-plane';
import { roleChanges, roleEffects, type RoleChange } from '../tenants/effects';
import { Forest, TrialForest } from '../tenants/forest';
import { sharesOf } from '../tenants/quota';
import { rebuiltEntries } from '../tenants/rebuild';
import { hasSubject, roleNameOf } from '../tenants/subjects';
import { Tree, type Entry } from '../tenants/tree';
import type { RelinkPlan, RelinkRequest, Unlinked } from './api';

/** One namespace that Planedeck's records no longer fit, and what a relink would write for it. */
export interface Relink {
  view: Unlinked;
  /** The UID of the namespace as it is now. Empty if it has gone. */
  uid: string;
  earlierUid?: string;
  entry?: Entry;
  /** Every claim of an earlier namespace of this name. Those that are not in the view were another team's. */
  claims: Claim[];
}

export function planRelink(forest: Forest, fleet: Fleet, tree = forest.tree): Relink[] {
  const rebuilt = new Map(rebuiltEntries(forest, tree).map((entry) => [entry.name, entry]));
  const lost = tree.entries.filter(
    (entry) => !entry.busySince && (entry.goneSince || forest.isReplaced(entry.name, tree)),
  );
  const earlier = earlierClaims(fleet);
  const names = new Set([...rebuilt.keys(), ...lost.map(({ name }) => name), ...earlier.keys()]);

  const whole = new Tree([...tree.entries.filter(({ name }) => !rebuilt.has(name)), ...rebuilt.values()]);
  const causeFor = (name: string): Unlinked['cause'] =>
    forest.isReplaced(name, tree) ? 'replaced' : rebuilt.has(name) ? 'unrecorded' : 'paths';

  return [...names].flatMap((name): Relink[] => {
    const { uid = '', deletionTimestamp } = fleet.namespaces.get({ name })?.metadata ?? {};
    const known = tree.get(name) ?? rebuilt.get(name);
    const cause = uid ? causeFor(name) : 'gone';
    const claims = earlier.get(name) ?? [];
    const earlierUid = cause === 'replaced' ? known?.uid : restoredUid(claims, known, fleet);
    const paths = claims
      .filter(({ holder }) => holder?.namespaceUid === earlierUid)
      .map((claim) => ({ clusterPath: claim.path, name: claim.holder?.name ?? '', inUse: isInUse(claim, fleet) }));
    if (deletionTimestamp || (cause === 'paths' && paths.length === 0)) return [];
    const entry = known && cause !== 'paths' ? { ...known, uid, goneSince: undefined } : undefined;
    const tenant = entry && { parent: entry.parent, quota: entry.quota ?? null };
    const projects = entry ? whole.subtree(name).length - 1 : 0;
    const limit = whole.get(entry?.parent)?.quota ?? Infinity;
    const excess = Math.max(0, sharesOf(whole, entry?.parent ?? '') - limit);
    return [{ view: { name, cause, tenant, projects, excess, paths }, uid, earlierUid, entry, claims }];
  });
}

/** By namespace, the latest first. */
function earlierClaims({ claimRecords, claims, namespaces }: Fleet): Map<string, Claim[]> {
  const earlier = [...claimRecords.values()].map(readClaim).filter((claim) => {
    const { holder } = claim;
    const uid = holder && namespaces.get({ name: holder.namespace })?.metadata.uid;
    if (!holder || !claim.seen || !uid || uid === holder.namespaceUid) return false;
    return isFromEarlierNamespace(claim, claims.holderFor(holder)) && !claims.of(claim.path)?.destroyed;
  });
  earlier.sort((a, b) => compareText(b.claimedAt, a.claimedAt) || compareText(a.path, b.path));
  return groupBy(earlier, ({ holder }) => holder?.namespace ?? '');
}

function isInUse({ path, holder }: Claim, fleet: Fleet): boolean {
  const controlPlane = holder && fleet.controlPlanes.get(holder);
  return controlPlane !== undefined && pathOf(controlPlane) === path;
}

/** Which earlier namespace this one may be a restore of. One that Planedeck made itself is a new tenant. */
function restoredUid(claims: Claim[], entry: Entry | undefined, fleet: Fleet): string | undefined {
  const latest = entry && !entry.adopted ? undefined : claims[0];
  return (claims.find((claim) => isInUse(claim, fleet)) ?? latest)?.holder?.namespaceUid;
}

export function viewOfRelink(plan: Relink[]): RelinkPlan {
  const sorted = plan.toSorted((a, b) => compareText(a.view.name, b.view.name));
  const fingerprint = hash8(JSON.stringify(sorted.map(({ view, uid }) => [view, uid])));
  return { items: sorted.map(({ view }) => view), fingerprint };
}

/** The part of the plan that a request names. */
export function chosenOf<Item extends { view: Unlinked }>(plan: Item[], { namespaces, forget }: RelinkRequest): Item[] {
  const refuse = (message: string): AppError =>
    new AppError('Conflict', `${message} Nothing was changed.`, { field: 'namespaces' });
  if (forget && !namespaces) throw new AppError('Invalid', 'Name the namespaces to forget.', { field: 'namespaces' });
  const wanted = new Set(namespaces);
  const chosen = plan.filter(({ view }) => (namespaces ? wanted.delete(view.name) : view.cause !== 'gone'));
  if (wanted.size > 0) throw refuse(`There is nothing to relink or forget for ${[...wanted].join(', ')}.`);
  const unrecorded = new Set(
    plan.flatMap((each) => (each.view.cause === 'unrecorded' && !chosen.includes(each) ? each.view.name : [])),
  );
  for (const { view } of forget ? [] : chosen) {
    if (view.cause === 'gone') throw refuse(`There is no namespace ${view.name}. Restore it first, or forget it.`);
    if (unrecorded.has(view.tenant?.parent ?? ''))
      throw refuse(`${view.name} is a project of ${view.tenant?.parent}, so relink both.`);
  }
  return chosen;
}

/** A parent may have been given a quota while its project was away, and then the project cannot go without one. */
export function relinkedTree(tree: Tree, chosen: Relink[]): Tree {
  const entries = new Map(chosen.flatMap(({ entry }) => (entry ? [[entry.name, entry] as const] : [])));
  if (entries.size === 0) return tree;
  const kept = tree.entries.filter(({ name }) => !entries.has(name));
  const joined = new Tree([...kept, ...entries.values()]);
  const limited = [...entries.values()].map((entry) =>
    entry.quota === undefined && joined.line(entry.name).some(({ quota }) => quota !== undefined)
      ? { ...entry, quota: 0 }
      : entry,
  );
  const former = tree.former.filter(({ name }) => !entries.has(name));
  return new Tree([...kept, ...limited], former);
}

export function forgottenTree(tree: Tree, chosen: Relink[]): Tree {
  return chosen.reduce((rest, { entry }) => (entry ? rest.retiring(entry.name, entry.uid) : rest), tree);
}

const NOTES = {
  relink:
    'Relink only what was restored. If another team has taken the name since, this gives them the data of the team before.',
  forget: 'It stays under Retained data, for a platform admin to reattach or purge.',
};

/** Which data a relink gives to whom, and which roles are then inherited. With `forget`, what is given up instead. */
export function relinkEffects(forest: Forest, chosen: Relink[], forget = false): Effect[] {
  const linked = new TrialForest(forest, relinkedTree(forest.tree, chosen));
  const reach = new Set(chosen.flatMap(({ view, uid }) => (uid ? linked.reachOf(view.name) : [])));
  const changes = forget
    ? roleChanges(linked, new TrialForest(forest, forgottenTree(forest.tree, chosen)), reach).map((each) => ({
        ...each,
        tenants: each.tenants.filter((name) => isStillCopied(forest, name, each)),
      }))
    : roleChanges(forest, linked, reach);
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
