import type { z } from 'zod';
import type { RetainedPage, RetainedPath, pageQuery } from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { describeRetained } from '@/lib/findings/retained';
import { UNREADABLE_CLAIM } from '@/lib/findings/rules/sides';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { openAudit } from './auditor';
import type { Context } from '../cluster/cluster';
import { purgeDenial } from './purge';

export async function listRetained(context: Context, query: z.infer<typeof pageQuery>): Promise<RetainedPage> {
  const { audit, rights } = await openAudit(context);
  const { items, total } = queryFindings(audit, { ...query, code: 'RetainedData' }, rights, Date.now());
  const opened = await context.cluster.openList(context.actor);
  const retained = items.flatMap(
    ({ clusterPath = '' }) => opened.judge((all) => describeRetained(clusterPath, all)) ?? [],
  );
  return {
    items: await Promise.all(
      retained.map(async (item) => ({
        ...item,
        reattachDenied: await reattachDenial(context, item),
        purgeDenied: await purgeDenial(opened, item.clusterPath),
      })),
    ),
    total,
    denied: await context.cluster.writeDenial(context.actor, PLATFORM_ADMIN),
    forbidden: hasNoRights(rights),
  };
}

/** A tenant is shown only what their own namespace left, and may take that back unless it was meant to be erased. */
async function reattachDenial(
  { cluster, actor }: Context,
  { namespace, name, underDestroy, purging }: RetainedPath,
): Promise<string | null> {
  if (!name) return UNREADABLE_CLAIM;
  if (purging) return 'It is being purged. Call that off first.';
  const isAdminsAlone = underDestroy || (await actor.isPlatformAdmin());
  return cluster.writeDenial(
    actor,
    isAdminsAlone ? PLATFORM_ADMIN : permission('create', CONTROL_PLANES, { namespace }),
  );
}
