import { RELINK_ADVICE } from '../claims/claim';
import { AppError, isAppError } from '../errors';
import { labelFault } from '../kube/dns';
import { plural } from '../numbers';
import { describeClasses, isWithin, tidyClasses } from '../tenants/allowed-classes';
import { TrialForest, type Forest } from '../tenants/forest';
import {
  declaredBindings,
  declaredTenants,
  listedTenants,
  subjectFault,
  type DeclaredTenant,
  type Organisation,
} from '../tenants/organisation';
import { adoptionQuota, refuseUnadoptable, reservedReason } from '../tenants/placement';
import { allowanceOf, checkQuota, limitNow, type QuotaFigures, type UsedIn } from '../tenants/quota';
import { isUnrecorded } from '../tenants/rebuild';
import { tenantRecord } from '../tenants/record';
import { describeSubject } from '../tenants/subjects';
import { awaitsNamespace, DETAIL_KEYS, detailsOf, isMadeFor, Tree, type Entry } from '../tenants/tree';
import { bindingChanges, bindingsAfter } from './bindings';

/** What is wrong with the object itself. While there is anything, nothing of it is applied. */
export function specFaults(organisation: Organisation, prefix: string): AppError[] {
  const listed = listedTenants(organisation);
  const reached = declaredTenants(organisation);
  const [faults, seen, shares] = [[] as AppError[], new Set<string>(), new Map<string | undefined, number>()];
  const fault = (field: string, message: string): unknown => faults.push(new AppError('Invalid', message, { field }));

  for (const { name, parent, quota, members, field } of listed) {
    const reserved = labelFault(name) ?? (reservedReason(name, prefix) && 'is reserved');
    if (reserved) fault(parent ? `${field}.name` : 'metadata.name', `The name "${name}" ${reserved}.`);
    else if (seen.has(name)) fault(`${field}.name`, `${name} is listed twice.`);
    else if (!reached.has(name))
      fault(
        `${field}.parent`,
        `The parent of ${name}, ${parent}, is not a listed project that leads up to ${organisation.metadata.name}.`,
      );
    seen.add(name);
    shares.set(parent, (shares.get(parent) ?? 0) + (quota ?? 0));
    for (const [index, member] of members.entries()) {
      const problem = subjectFault(member);
      if (problem) fault(`${field}.members.${index}`, `In ${name}, the ${describeSubject(member)}: its ${problem}.`);
    }
  }
  for (const { name, quota, field } of listed)
    if (typeof quota === 'number' && (shares.get(name) ?? 0) > quota)
      fault(`${field}.quota`, `${name} has a quota of ${quota}, and its projects ask for ${shares.get(name)}.`);
  const bounds = new Map<string | undefined, string[] | undefined>();
  for (const { name, parent, allowedClasses, field } of reached.values()) {
    const bound = bounds.get(parent);
    if (allowedClasses && !isWithin(allowedClasses, bound))
      fault(
        `${field}.allowedClasses`,
        `${name} can only narrow its parent's list, which allows ${describeClasses(bound)}.`,
      );
    bounds.set(name, allowedClasses ?? bound);
  }
  return faults;
}

function wantedClasses(
  { allowedClasses }: DeclaredTenant,
  old?: Entry,
): Pick<Entry, 'allowedClasses' | 'classesSetBy'> {
  if (allowedClasses) return { allowedClasses: tidyClasses(allowedClasses), classesSetBy: 'organisation' };
  const kept = old?.classesSetBy === 'organisation' ? undefined : old;
  return { allowedClasses: kept?.allowedClasses, classesSetBy: kept?.classesSetBy };
}

/** Why the Organisation may not have this tenant, if it may not. One that `isOwn` already needs no `adopt`. */
export function takeoverRefusal(
  forest: Forest,
  tree: Tree,
  organisation: string,
  { name, adopt, field }: DeclaredTenant,
  isOwn = tree.get(name)?.declared === true,
): AppError | undefined {
  const refuse = (message: string): AppError => new AppError('Conflict', message, { field });
  const entry = tree.get(name);
  if (entry && tree.organisationOf(name) !== organisation)
    return refuse(
      `${name} belongs to the organisation ${tree.organisationOf(name)}. Move it first, or choose another name.`,
    );
  if ((entry?.uid && !forest.isLiving(entry)) || isUnrecorded(forest, tree, name))
    return refuse(`The namespace of ${name} has gone, or has lost its place in the tree. ${RELINK_ADVICE}`);
  if (!isOwn && !adopt && (entry ?? forest.namespaces.get({ name })))
    return refuse(
      `${name} exists already. To take it over, with its members and its control planes, set "adopt: true" on it, or in a spreadsheet put yes in a column "adopt".`,
    );
}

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
    const classes = wantedClasses(tenant, old);
    const hasSameClasses =
      old?.classesSetBy === classes.classesSetBy && old?.allowedClasses?.join() === classes.allowedClasses?.join();
    const isSame = old?.declared && old.parent === parent && old.quota === quota && hasSameClasses;
    if (!isSame || DETAIL_KEYS.some((key) => old.details?.[key] !== details?.[key]))
      entries.set(name, { ...base, parent, quota, details, ...classes, declared: true });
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
