import { AppError, isAppError } from '../errors';
import { plural } from '../numbers';
import { adoptionQuota, refuseUnadoptable } from '../tenants/adoption';
import { declaredBindings, declaredTenants, type DeclaredTenant } from '../tenants/declared';
import { DETAIL_KEYS, detailsOf } from '../tenants/details';
import { awaitsNamespace, type Entry } from '../tenants/entry';
import type { Forest } from '../tenants/forest';
import type { Organisation } from '../tenants/organisation';
import { allowanceOf, checkQuota, limitNow, type QuotaFigures, type UsedIn } from '../tenants/quota';
import { tenantRecord } from '../tenants/record';
import { isMadeFor } from '../tenants/settle';
import { Tree } from '../tenants/tree';
import { TrialForest } from '../tenants/trial';
import { bindingChanges, bindingsAfter } from './bindings';
import { takeoverRefusal } from './faults';

/**
 * The tree as an Organisation without `specFaults` declares it, or the same object if it is so already. Only the result
 * has to fit, so projects can move with their quotas or change places. It throws what keeps the object from being
 * applied. The leader stores the result, and an import's check shows it.
 *
 * There can be no cycle, since every listed tenant leads up to the organisation and the others keep their parents.
 */
export function wantedTree(forest: Forest, present: Tree, organisation: Organisation, usedIn: UsedIn, now: Date): Tree {
  const { name: top } = organisation.metadata;
  const declared = declaredTenants(organisation);
  const tenants = [...declared.values()];
  const entries = new Map(present.entries.map((entry) => [entry.name, entry]));

  // A reservation ends if the object no longer lists it, or if someone else has made a namespace of that name.
  for (const entry of present.subtree(top).filter(awaitsNamespace)) {
    const { name } = entry;
    const namespace = forest.namespaces.get({ name })?.metadata;
    if (isMadeFor(entry, namespace) || (declared.has(name) && !namespace)) continue;
    const parent = entries.get(name)?.parent;
    for (const child of present.children(name)) entries.set(child.name, { ...child, parent });
    entries.delete(name);
  }

  const known = new Set(entries.keys());
  for (const tenant of tenants) {
    const { name, parent } = tenant;
    const old = entries.get(name);
    refuseUnavailable(forest, present, top, tenant, old);
    const uid = forest.namespaces.get({ name })?.metadata.uid;
    const base = old ?? (uid ? { name, uid, adopted: true } : { name, uid: '', busySince: now.toISOString() });
    const quota = tenant.quota === undefined ? old?.quota : (tenant.quota ?? undefined);
    const details = tenant.details ? detailsOf(tenant.details) : old?.details;
    const isSame = old?.declared && old.parent === parent && old.quota === quota;
    if (!isSame || DETAIL_KEYS.some((key) => old.details?.[key] !== details?.[key]))
      entries.set(name, { ...base, parent, quota, details, declared: true });
  }

  // A tenant that comes under a limit without asking for a share is given one of what the object leaves free.
  const arriving = tenants.filter(({ name, parent }) => !known.has(name) || present.get(name)?.parent !== parent);
  for (const { name, parent = '' } of arriving) {
    const entry = entries.get(name) as Entry;
    if (entry.quota !== undefined || entries.get(parent)?.quota === undefined) continue;
    const quota = adoptionQuota(new Tree([...entries.values()]), name, parent, undefined, usedIn);
    entries.set(name, { ...entry, quota });
  }

  const isSame = entries.size === present.entries.length && present.entries.every((e) => entries.get(e.name) === e);
  const former = present.former.filter(({ name }) => !entries.has(name));
  const wanted = isSame ? present : new Tree([...entries.values()], former);
  for (const { name, parent, field } of arriving) {
    const namespace = wanted.get(name)?.uid && forest.namespaces.get({ name })?.metadata;
    if (namespace) at(field, () => refuseUnadoptable(forest, wanted, namespace, parent));
  }
  refuseUnfitting(present, wanted, tenants, usedIn);
  refuseHeldBack(forest, wanted, tenants, usedIn);
  return wanted;
}

/** The forest, with its members, once the leader has applied the object. It throws as `wantedTree` does. */
export function tryOrganisation(forest: Forest, organisation: Organisation, usedIn: UsedIn): Forest {
  const { name: top } = organisation.metadata;
  const wanted = wantedTree(forest, new Tree(forest.tree.subtree(top)), organisation, usedIn, new Date());
  // This throws if the tree is too large to store.
  tenantRecord(top, { tree: wanted });
  const trial = new TrialForest(forest, wanted);
  for (const { name, uid } of wanted.entries) if (!uid) trial.addNamespace(name);
  for (const tenant of declaredTenants(organisation).values()) {
    const changes = bindingChanges(forest, tenant.name, declaredBindings(top, tenant));
    trial.setBindings(tenant.name, bindingsAfter(trial.bindingsIn(tenant.name), changes));
  }
  return trial;
}

/** Makes a refusal point to a place in the object. */
function at(field: string, check: () => void): void {
  try {
    check();
  } catch (error) {
    throw isAppError(error) ? new AppError(error.code, error.message, { field }) : error;
  }
}

function refuseUnavailable(forest: Forest, tree: Tree, top: string, tenant: DeclaredTenant, entry?: Entry): void {
  const { name, field } = tenant;
  // `tree` may hold this organisation alone, and the name may be another's.
  const refusal = takeoverRefusal(forest, tree.get(name) ? tree : forest.tree, top, tenant, entry?.declared === true);
  if (refusal) throw refusal;
  if ((entry?.busySince && !awaitsNamespace(entry)) || forest.namespaces.get({ name })?.metadata.deletionTimestamp)
    throw new AppError('Conflict', `${name} is being created or deleted. Wait until that has ended.`, { field });
}

function refuseUnfitting(present: Tree, wanted: Tree, tenants: DeclaredTenant[], usedIn: UsedIn): void {
  const quotaIn = (tree: Tree, name: string): number => tree.get(name)?.quota ?? Infinity;
  const growth = ({ name, parent }: DeclaredTenant): number =>
    present.get(name) && present.get(name)?.parent === parent
      ? Math.sign(quotaIn(wanted, name) - quotaIn(present, name) || 0)
      : 1;
  // The blame goes to the last tenant that asks for more, and not to its parent or to a sibling that gives some up.
  for (const wantedGrowth of [1, -1])
    for (const { name, field } of tenants.filter((tenant) => growth(tenant) === wantedGrowth).reverse())
      at(`${field}.quota`, () => checkQuota(present, wanted, name, usedIn));
}

/** While one tenant is over its limit, no other is given more, so the Organisation would never become Ready. */
function refuseHeldBack(forest: Forest, tree: Tree, tenants: DeclaredTenant[], usedIn: UsedIn): void {
  const limitOf = (name: string): number => allowanceOf(tree, name) ?? Infinity;
  const over = tree.entries.find(({ name }) => usedIn(name) > limitOf(name))?.name;
  if (!over) return;
  const figures = (name: string): QuotaFigures => ({
    wanted: Math.min(forest.figuresIn(name).wanted ?? 0, limitOf(name)),
    used: usedIn(name),
  });
  const held = tenants.find(({ name }) => limitNow(tree, name, figures) !== allowanceOf(tree, name));
  if (!held) return;
  throw new AppError(
    'QuotaExceeded',
    `${over} has ${plural(usedIn(over), 'control plane')} and room for ${limitOf(over)}, so ${held.name} cannot be given more. Raise the quota of ${over} too, or delete control planes there.`,
    { field: `${held.field}.quota` },
  );
}
