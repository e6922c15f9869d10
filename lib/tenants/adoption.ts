import { AppError } from '../errors';
import { manifestYaml } from '../kube/manifest';
import { ROLE_BINDINGS, ROLES, typeMeta } from '../kube/resources';
import type { Permission } from '../rbac/permissions';
import type { AccessChange, AdoptionPreview } from './api';
import type { Forest } from './forest';
import { inheritanceOf } from './inherit';
import { tenantPermission } from './kinds';
import { allowanceOf, quotaObject } from './quota';
import { roleChanges, type RoleChange } from './roles';
import type { Tree } from './tree';
import { TrialForest } from './trial';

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
