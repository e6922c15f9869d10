import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { plural } from '@/lib/numbers';
import {
  allowedClassesOf,
  describeClasses,
  escapesPlatform,
  isWithin,
  newlyOutside,
  newlyWithoutClass,
  withAllowedClasses,
} from '@/lib/tenants/allowed-classes';
import type { AllowedClassesChange } from '@/lib/tenants/api';
import { classEvents } from '@/lib/tenants/events';
import { tenantPermission } from '@/lib/tenants/kinds';
import type { Tree } from '@/lib/tenants/tree';
import type { Context } from '../cluster/cluster';
import type { DryRun } from '../kube/client';
import { reviewAccess } from '../kube/reviews';
import { openTree, refuseDeclared, requireTenant, type TreeContext } from './change';
import { setFromAbove } from './edit';

export const classesDenial = (parent: string | undefined): string => setFromAbove('A list of classes', parent);

const isPlatform = ({ actor }: Context): Promise<boolean> => reviewAccess(actor.client, tenantPermission('update'));

function outsideAfter({ fleet }: TreeContext, before: Tree, after: Tree, name: string): number {
  return newlyOutside(before, after, name, (namespace) =>
    fleet.controlPlanes.inNamespace(namespace).map(({ spec }) => spec.classRef?.name),
  );
}

/** A narrower list stops nothing that exists, so this has no plan. */
export async function setAllowedClasses(
  context: Context,
  { name }: Ref,
  { classes }: { classes: string[] | null },
  options: DryRun = {},
): Promise<AllowedClassesChange> {
  const opened = await openTree(context, tenantPermission('update', name));
  const { actor, fleet, writer } = opened;
  refuseDeclared(opened.forest, name, 'allowedClasses');

  async function change(tree: Tree): Promise<Tree> {
    await writer.requireLinked(tree.line(name).slice(0, 2));
    const entry = requireTenant(opened, tree, name);
    if (!(await reviewAccess(actor.client, tenantPermission('update', entry.parent))))
      throw new AppError('Forbidden', classesDenial(entry.parent));
    const unknown = classes?.find(
      (each) => !fleet.classes.get({ name: each }) && !entry.allowedClasses?.includes(each),
    );
    if (unknown) throw new AppError('ClassNotFound', `There is no class named "${unknown}".`, { field: 'classes' });
    return withAllowedClasses(tree, entry, classes ?? undefined, await isPlatform(opened));
  }
  const { before, tree } = await writer.change([name], change, options);

  if (!options.dryRun) actor.record(...classEvents(before.get(name), { name, ...tree.get(name) }));
  return {
    name,
    classes: tree.get(name)?.allowedClasses ?? null,
    effective: allowedClassesOf(tree, name) ?? null,
    newlyOutside: outsideAfter(opened, before, tree, name),
    projectsWithoutClass: newlyWithoutClass(before, tree, name),
  };
}

/** Refuses an owner's move or adoption that gets round a list. A platform admin is warned instead. */
export async function checkClassesOfMove(
  opened: TreeContext,
  before: Tree,
  after: Tree,
  name: string,
): Promise<string[]> {
  const [was, now] = [before, after].map((tree) => allowedClassesOf(tree, name));
  const outside = outsideAfter(opened, before, after, name);
  const escapes = escapesPlatform(before, after, name);
  const breach = `${plural(outside, 'control plane')} would not have a class that is allowed there.`;
  if ((escapes || outside > 0) && !(await isPlatform(opened))) {
    const message = escapes
      ? `This would free ${name} from a list of classes that a platform admin has set. Ask a platform admin to move it.`
      : `${breach} It allows ${describeClasses(now)}. Change the classes first, or ask a platform admin to move it.`;
    throw new AppError('ClassNotAllowed', message, { field: 'parent' });
  }
  const isSame = isWithin(was, now) && isWithin(now, was);
  return [
    ...(isSame ? [] : [`There it may use ${describeClasses(now)}.`]),
    ...(outside > 0 ? [`${breach} Each keeps running, and gets a finding.`] : []),
  ];
}
