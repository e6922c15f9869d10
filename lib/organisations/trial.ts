import { RELINK_ADVICE } from '../claims/claim';
import { AppError, isAppError } from '../errors';
import { plural } from '../numbers';
import { adoptionQuota, refuseUnadoptable } from '../tenants/adoption';
import { declaredBindings, declaredTenants, type DeclaredTenant } from '../tenants/declared';
import { isClosing } from '../tenants/entry';
import type { Forest } from '../tenants/forest';
import type { Organisation } from '../tenants/organisation';
import { allowanceOf, checkQuota, defaultShare, limitNow, type QuotaFigures } from '../tenants/quota';
import { tenantRecord } from '../tenants/record';
import { Tree } from '../tenants/tree';
import { TrialForest } from '../tenants/trial';
import { bindingChanges, bindingsAfter } from './bindings';

/*
 * The leader applies an Organisation one tenant at a time, and each step must fit by itself. This takes the same steps
 * in the same order as server/organisations/apply.ts, so that an import can refuse what would stall there.
 */

/** How many control planes one namespace holds. */
type UsedIn = (namespace: string) => number;

const QUOTA_ADVICE =
  'Change the quotas in the file. If they fit only once projects have moved, first import the file with enough quota for both the old and the new places.';

/**
 * The forest once the leader has applied an object that has no `specFaults` and no `takeoverRefusal`. It throws what
 * would keep the object from becoming Ready.
 */
export function tryOrganisation(forest: Forest, organisation: Organisation, usedIn: UsedIn): Forest {
  const { name: top } = organisation.metadata;
  const tenants = [...declaredTenants(organisation).values()];
  const trial = new TrialForest(forest, new Tree(forest.tree.subtree(top)));
  // A tenant that is being created just now will inherit roles too.
  for (const { name, uid } of trial.tree.entries) if (!uid) trial.addNamespace(name);
  placeAll(trial, tenants, usedIn);
  refuseHeldBack(trial, tenants, usedIn);

  const details = new Map(tenants.map((tenant) => [tenant.name, tenant.details]));
  const described = trial.tree.entries.map((entry) => ({
    ...entry,
    details: details.get(entry.name) ?? entry.details,
  }));
  trial.setTree(new Tree(described));
  // This throws if the tree is too large to store.
  tenantRecord(top, { version: '2', tree: trial.tree });
  for (const tenant of tenants) {
    const changes = bindingChanges(forest, tenant.name, declaredBindings(top, tenant));
    trial.setBindings(tenant.name, bindingsAfter(trial.bindingsIn(tenant.name), changes));
  }
  return trial;
}

function placeAll(trial: TrialForest, tenants: DeclaredTenant[], usedIn: UsedIn): void {
  const placeEach = (some: DeclaredTenant[]): [DeclaredTenant, AppError][] =>
    some.flatMap((tenant) => {
      try {
        place(trial, tenant, usedIn);
        return [];
      } catch (error) {
        if (!isAppError(error)) throw error;
        return [[tenant, error]];
      }
    });
  for (;;) {
    const before = trial.tree;
    const faults = placeEach(tenants);
    const [first] = faults;
    if (!first) return;
    placeEach(faults.map(([tenant]) => tenant).reverse());
    if (trial.tree !== before) continue;
    const [{ field }, { code, message }] = first;
    throw code === 'QuotaExceeded'
      ? new AppError(code, `${message} ${QUOTA_ADVICE}`, { field: `${field}.quota` })
      : new AppError(code, message, { field });
  }
}

function place(trial: TrialForest, { name, parent, quota: asked }: DeclaredTenant, usedIn: UsedIn): void {
  const { tree } = trial;
  const entry = tree.get(name);
  const namespace = trial.namespaces.get({ name })?.metadata;
  const commit = (next: Tree): void => {
    checkQuota(tree, next, name, usedIn);
    trial.setTree(next);
  };
  if (parent && !tree.get(parent)?.declared) return;
  if ((entry && isClosing(entry)) || namespace?.deletionTimestamp)
    throw new AppError('Conflict', `${name} is being deleted. Import the file again once it has gone.`);

  if (!entry && !namespace) {
    const quota = asked === undefined ? defaultShare(tree, parent, usedIn(parent ?? '')) : (asked ?? undefined);
    commit(tree.with({ name, uid: '', parent, quota, declared: true }));
    trial.addNamespace(name);
  } else if (!entry || entry.parent !== parent) {
    refuseUnlinked(trial, [...tree.line(name), ...tree.line(parent)]);
    refuseUnadoptable(trial, tree, namespace ?? { name }, parent);
    const quota = adoptionQuota(tree, name, parent, asked, usedIn);
    commit(tree.with({ ...(entry ?? { name, uid: namespace?.uid ?? '' }), parent, quota, declared: true }));
  } else {
    // The leader takes a tenant over even if its new quota must wait, which lets it go on to the projects.
    if (!entry.declared) trial.setTree(tree.with({ ...entry, declared: true }));
    if (asked !== undefined && asked !== (entry.quota ?? null))
      commit(tree.with({ ...entry, declared: true, quota: asked ?? undefined }));
  }
}

function refuseUnlinked(forest: Forest, entries: { name: string; uid: string }[]): void {
  const lost = entries.find((entry) => entry.uid && !forest.isLiving(entry));
  if (lost)
    throw new AppError(
      'Conflict',
      `The namespace of ${lost.name} has gone, or has lost its place in the tree. ${RELINK_ADVICE}`,
    );
}

/** While one tenant is over its limit, no other is given more, so the Organisation would never become Ready. */
function refuseHeldBack(forest: Forest, tenants: DeclaredTenant[], usedIn: UsedIn): void {
  const { tree } = forest;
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
