import { AppError } from '@/lib/errors';
import { manifestYaml } from '@/lib/kube/manifest';
import { describeDenial } from '@/lib/rbac/permissions';
import { dryRunQuery } from '@/lib/schemas/fields';
import type { Written } from '@/lib/schemas/replies';
import { tenantPermission } from '@/lib/tenants/kinds';
import { allowanceOf, checkQuota, quotaObject } from '@/lib/tenants/quota';
import { quotaRequest, tenantParams } from '@/lib/tenants/requests';
import type { Tree } from '@/lib/tenants/tree';
import { describeChange } from '../activity/witness';
import { operation } from '../http/operation';
import { reviewAccess } from '../kube/reviews';
import { confirmQuota, controlPlanesIn, eventually, isEnforced, openTree, requireTenant, type Opened } from './change';

/** The parent is not named, since the caller may not be one who can see it. */
export function quotaDenial(parent: string | undefined): string {
  const right = describeDenial(tenantPermission('update')).slice(0, -1);
  return `A quota is set from above. ${right} ${parent ? 'in the parent' : 'across the cluster'}.`;
}

export const setQuota = operation({
  params: tenantParams,
  query: dryRunQuery,
  body: quotaRequest,
  async run(context): Promise<Written<{ name: string; quota: number | null }>> {
    const { name } = context.params;
    const { quota } = context.body;
    const opened = await openTree(context, tenantPermission('update', name));
    const committed = await opened.ledger.change(
      (tree) => withQuota(opened, tree, name, quota ?? undefined),
      context.query,
    );
    const { before, tree } = committed;
    const touched = tree
      .line(name)
      .slice(0, 2)
      .map((entry) => entry.name);

    if (!context.query.dryRun) {
      await confirmQuota(opened, committed, name).catch(async (error: unknown) => {
        await opened.ledger.change((now) => undone(now, tree, before, name)).catch(() => undefined);
        throw error;
      });
      await eventually(opened, () => isEnforced(opened.forest, name));
      const action = quota === null ? `removed the quota of ${name}` : `set the quota of ${name} to ${quota}`;
      describeChange(...touched.map((namespace) => ({ namespace, action })));
    }
    const manifests = touched.map((each) => {
      const allowance = allowanceOf(tree, each);
      return allowance === undefined ? `# ${each} has no ResourceQuota.\n` : manifestYaml(quotaObject(each, allowance));
    });
    return {
      name,
      quota,
      manifest: `# Planedeck keeps these as its tree says, so applying them changes nothing for long.\n${manifests.join('---\n')}`,
    };
  },
});

async function withQuota(opened: Opened, stored: Tree, name: string, quota: number | undefined): Promise<Tree> {
  const tree = await opened.ledger.verified(
    stored,
    stored.line(name).map((each) => each.name),
  );
  const entry = requireTenant(opened, tree, name);
  if (!(await reviewAccess(opened.caller.client, tenantPermission('update', entry.parent))))
    throw new AppError('Forbidden', quotaDenial(entry.parent));
  const [own, parents] = await Promise.all([controlPlanesIn(opened, name), controlPlanesIn(opened, entry.parent)]);
  const next = tree.with({ ...entry, quota });
  checkQuota(tree, next, name, (each) => (each === name ? own : parents));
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
