import { AppError } from '../errors';
import { DEFAULT_BACKEND, KPLANE_NAMESPACE, NAME_LABEL } from '../kplane';
import { manifestYaml } from '../kube/manifest';
import type { ObjectMeta } from '../kube/object';
import { ROLE_BINDINGS, ROLES, typeMeta } from '../kube/resources';
import type { Permission } from '../rbac/permissions';
import { CONTROLLERS_NAMESPACE, PIPELINES_NAMESPACE, STATE_NAMESPACE } from '../state';
import type { AccessChange, AdoptionPreview } from './api';
import { roleChanges, type RoleChange } from './effects';
import { TrialForest, type Forest } from './forest';
import { inheritanceOf } from './inherit';
import { tenantPermission } from './kinds';
import { allowanceOf, defaultShare, quotaObject, sharesOf, type UsedIn } from './quota';
import type { Tree } from './tree';

const PLATFORM = [
  STATE_NAMESPACE,
  CONTROLLERS_NAMESPACE,
  PIPELINES_NAMESPACE,
  KPLANE_NAMESPACE,
  DEFAULT_BACKEND.namespace,
];

/** Whether or not such a namespace exists yet: whoever made it first would own what is later put there. */
export function reservedReason(name: string, managementPrefix: string): string | undefined {
  const prefix = ['kube-', managementPrefix].find((each) => each && name.startsWith(each));
  const owner = prefix === 'kube-' ? 'Kubernetes' : 'management namespaces';
  if (prefix) return `Names that begin with "${prefix}" are reserved for ${owner}.`;
  return PLATFORM.includes(name) ? `The namespace "${name}" is reserved for the platform.` : undefined;
}

export function refuseReserved(name: string, managementPrefix: string): void {
  const reason = reservedReason(name, managementPrefix);
  if (reason) throw new AppError('InvalidName', reason, { field: 'name' });
}

/** Each tenant is a namespace, and every member is copied to each, so an organisation's owners cannot make any number. */
export const SELF_SERVICE_LIMIT = 500;

/** Whether the organisation that holds `name` in `after` has grown, and is now past what its owners may make of it. */
export function outgrowsLimit(before: Tree, after: Tree, name: string): boolean {
  const top = after.organisationOf(name);
  return after.subtree(top).length > Math.max(SELF_SERVICE_LIMIT, before.subtree(top).length);
}

/**
 * The right over the tree that a tenant would leave, which is HNC's rule: the nearest ancestor that it keeps, else the
 * top. So a project's owner cannot carry it off, and the owner of one branch cannot take from another.
 */
export function rightToLeave(tree: Tree, name: string, parent: string | undefined): Permission | undefined {
  const old = tree.line(name).slice(1);
  const joined = new Set(tree.line(parent));
  const judge = old.find((entry) => joined.has(entry)) ?? old.at(-1);
  return judge && tenantPermission('update', judge.name);
}

export function refuseCycle(tree: Tree, name: string, parent: string | undefined): void {
  if (parent !== name && !tree.line(parent).some((entry) => entry.name === name)) return;
  const why = parent === name ? 'its own parent' : `put under ${parent}, which is inside it`;
  throw new AppError('Conflict', `That would make a cycle: ${name} cannot be ${why}.`, { field: 'parent' });
}

export function hncRefusal(name: string, field: string): AppError {
  return new AppError('Conflict', `${name} is part of HNC's tree. Change that with "kubectl hns".`, { field });
}

/** Throws unless this namespace can be put under `parent`, or without one at the top. */
export function refuseUnadoptable(forest: Forest, tree: Tree, namespace: ObjectMeta, parent: string | undefined): void {
  const { name, labels, deletionTimestamp } = namespace;
  if (labels?.[NAME_LABEL])
    throw new AppError('InvalidName', `${name} is a control plane's management namespace.`, { field: 'name' });
  if (deletionTimestamp || tree.get(name)?.busySince)
    throw new AppError(
      'Conflict',
      `${name} is being created or deleted. The Tenants page says what a deletion waits for.`,
      { field: 'name' },
    );
  // What is put above a namespace of HNC's would reach its whole subtree, which no preview here can show.
  if (forest.hncParentOf(name) || (parent && forest.hncChildrenOf(name).length > 0)) throw hncRefusal(name, 'name');
  refuseCycle(tree, name, parent);
}

/** The quota of a namespace in its new place. Unless one is asked for, it keeps its own or gets enough for what it has. */
export function adoptionQuota(
  tree: Tree,
  name: string,
  parent: string | undefined,
  asked: number | null | undefined,
  usedIn: UsedIn,
): number | undefined {
  if (asked !== undefined) return asked ?? undefined;
  const share = defaultShare(tree, parent, parent ? usedIn(parent) : 0);
  return (
    tree.get(name)?.quota ?? (share === undefined ? undefined : Math.max(share, usedIn(name) + sharesOf(tree, name)))
  );
}

/** What changes in the namespace and its projects when the tree `before` becomes `after`. */
export function previewAdoption(
  forest: Forest,
  before: Tree,
  after: Tree,
  name: string,
): Pick<AdoptionPreview, 'objects' | 'gains' | 'losses'> {
  const moved = after.subtree(name).flatMap((entry) => (forest.isLiving(entry) ? entry.name : []));
  const ancestors = forest.lineOf(name, after).slice(1);
  const changes = roleChanges(new TrialForest(forest, before), new TrialForest(forest, after), moved);
  const grants = (wanted: RoleChange['type']): AccessChange[] =>
    changes.flatMap(({ type, grant }) => (type === wanted ? grant : []));

  const objects = moved.flatMap((namespace) => {
    const { verdicts } = inheritanceOf(forest, namespace, after);
    // What stays behind in a further ancestor is none of the caller's business. Of the projects, only clashes are news.
    return namespace === name
      ? verdicts.filter(({ action, source }) => action !== 'keep' || !source || source === ancestors[0])
      : verdicts.filter(({ shadows }) => shadows && ancestors.includes(shadows));
  });
  return { objects, gains: grants('access-gained'), losses: grants('access-lost') };
}

/** What Planedeck writes into a namespace once it has its place in `tree`. */
export function adoptionManifest(forest: Forest, tree: Tree, name: string): string {
  const { roles, bindings } = inheritanceOf(forest, name, tree);
  const allowance = allowanceOf(tree, name);
  const objects = [
    ...(allowance === undefined ? [] : [quotaObject(name, allowance)]),
    ...roles.map((role) => ({ ...typeMeta(ROLES), ...role })),
    ...bindings.map((binding) => ({ ...typeMeta(ROLE_BINDINGS), ...binding })),
  ];
  if (objects.length === 0) return `# ${name} has no quota and inherits nothing, so nothing is written into it.\n`;
  const comment = `# Planedeck writes these into ${name}. Applying them does not give it its place in the tree.\n`;
  return comment + objects.map(manifestYaml).join('---\n');
}
