import { AppError } from '@/lib/errors';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { describeMissing } from '@/lib/rbac/permissions';
import type { Written } from '@/lib/schemas/replies';
import type { Details } from '@/lib/tenants/api';
import { detailEvents, quotaEvents } from '@/lib/tenants/events';
import { tenantPermission } from '@/lib/tenants/kinds';
import { allowanceOf, checkQuota, quotaObject } from '@/lib/tenants/quota';
import { DETAIL_KEYS, detailsOf, type Tree } from '@/lib/tenants/tree';
import type { Context } from '../cluster/cluster';
import type { DryRun } from '../kube/client';
import { reviewAccess } from '../kube/reviews';
import {
  confirmQuota,
  eventually,
  isEnforced,
  openTree,
  refuseDeclared,
  requireTenant,
  type TreeContext,
} from './change';

/** A field that is undefined stays as it is, and an empty one is removed. */
export async function setDetails(context: Context, { name }: Ref, given: Details): Promise<Details> {
  const opened = await openTree(context, tenantPermission('update', name));
  const { writer, actor } = opened;
  refuseDeclared(opened.forest, name, 'details');
  const { before, tree } = await writer.change([name], async (stored) => {
    await writer.requireLinked([stored.get(name)]);
    const entry = requireTenant(opened, stored, name);
    const merged = Object.fromEntries(DETAIL_KEYS.map((key) => [key, given[key] ?? entry.details?.[key]]));
    return stored.with({ ...entry, details: detailsOf(merged) });
  });
  const details = tree.get(name)?.details ?? {};
  actor.record(...detailEvents(name, before.get(name)?.details, details));
  return details;
}

/** The parent is not named, since the actor may not be one who can see it. */
export function setFromAbove(what: string, parent: string | undefined): string {
  const right = describeMissing(tenantPermission('update')).slice(0, -1);
  return `${what} is set from above, so ask ${parent ? 'an owner of the parent' : 'a platform admin'}. ${right} ${parent ? 'in the parent' : 'across the cluster'}.`;
}

export const quotaDenial = (parent: string | undefined): string => setFromAbove('A quota', parent);

export async function setQuota(
  context: Context,
  { name }: Ref,
  { quota }: { quota: number | null },
  options: DryRun,
): Promise<Written<{ name: string; quota: number | null }>> {
  const opened = await openTree(context, tenantPermission('update', name));
  refuseDeclared(opened.forest, name, 'quota');
  const change = (tree: Tree): Promise<Tree> => withQuota(opened, tree, name, quota ?? undefined);
  const committed = await opened.writer.change([name], change, options);
  const { before, tree } = committed;

  if (!options.dryRun) {
    await confirmQuota(opened, committed, name).catch(async (error: unknown) => {
      await opened.writer.change([name], (now) => undone(now, tree, before, name)).catch(() => undefined);
      throw error;
    });
    await eventually(opened, () => isEnforced(opened.forest, name));
    opened.actor.record(...quotaEvents({ ...tree.get(name), name }));
  }
  const touched = tree.line(name).slice(0, 2);
  const manifests = touched.map(({ name: each }) => {
    const allowance = allowanceOf(tree, each);
    return allowance === undefined ? `# ${each} has no ResourceQuota.\n` : manifestYaml(quotaObject(each, allowance));
  });
  const comment = '# Planedeck keeps these as its tree says, so applying them changes nothing for long.\n';
  return { name, quota, manifest: comment + manifests.join('---\n') };
}

async function withQuota(opened: TreeContext, tree: Tree, name: string, quota: number | undefined): Promise<Tree> {
  await opened.writer.requireLinked(tree.line(name).slice(0, 2));
  const entry = requireTenant(opened, tree, name);
  if (!(await reviewAccess(opened.actor.client, tenantPermission('update', entry.parent))))
    throw new AppError('Forbidden', quotaDenial(entry.parent));
  const next = tree.with({ ...entry, quota });
  checkQuota(tree, next, name, await opened.tenants.usedIn(name, entry.parent));
  return next;
}

/** Throws if what was given up has been handed to another project meanwhile. */
function undone(now: Tree, mine: Tree, before: Tree, name: string): Tree {
  const entry = now.get(name);
  if (!entry || entry.quota !== mine.get(name)?.quota) return now;
  const restored = now.with({ ...entry, quota: before.get(name)?.quota });
  checkQuota(now, restored, name, () => 0);
  return restored;
}
