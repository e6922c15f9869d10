import { AppError } from '../errors';
import type { RoleBinding } from '../kube/core';
import type { Permission } from '../rbac/permissions';
import type { AccessChange, AdoptionPreview } from './api';
import { memberRoleOf, sourceOf, subjectsOf } from './copies';
import type { Forest } from './forest';
import { inheritanceOf } from './inherit';
import { tenantPermission } from './kinds';
import { describeSubject, plainSubject } from './subjects';
import type { Tree } from './tree';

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
  const gains = new Map<string, AccessChange>();
  const losses = new Map<string, AccessChange>();

  const objects = moved.flatMap((namespace) => {
    const own = forest.bindingsIn(namespace).filter((binding) => !forest.isCopy(binding));
    const { bindings, verdicts } = inheritanceOf(forest, namespace, after);
    const had = grantsOf([...own, ...inheritanceOf(forest, namespace, before).bindings]);
    const has = grantsOf([...own, ...bindings]);
    for (const [key, grant] of has) if (!had.has(key) && !gains.has(key)) gains.set(key, grant);
    for (const [key, grant] of had) if (!has.has(key) && !losses.has(key)) losses.set(key, grant);
    // What stays behind in a further ancestor is none of the caller's business. Of the projects, only clashes are news.
    return namespace === name
      ? verdicts.filter(({ action, source }) => action !== 'keep' || !source || source === ancestors[0])
      : verdicts.filter(({ shadows }) => shadows && ancestors.includes(shadows));
  });
  return { objects, gains: [...gains.values()], losses: [...losses.values()] };
}

function grantsOf(bindings: RoleBinding[]): Map<string, AccessChange> {
  const grants = bindings.flatMap((binding) => {
    const role = memberRoleOf(binding) ?? `${binding.roleRef.kind} ${binding.roleRef.name}`;
    const source = sourceOf(binding) ?? binding.metadata.namespace ?? '';
    return subjectsOf(binding).map((subject) => ({ ...plainSubject(subject), role, source }));
  });
  return new Map(grants.map((grant) => [JSON.stringify([describeSubject(grant), grant.role]), grant]));
}
