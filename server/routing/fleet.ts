import type { z } from 'zod';
import type { routingRowsQuery } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import type { RoutingOverview, RoutingRowPage } from '@/lib/routing/api';
import { sharedCauses } from '@/lib/routing/causes';
import { rowsInGroup, summarize } from '@/lib/routing/overview';
import { traceUrl, type TraceResult } from '@/lib/routing/trace';
import { openAudit } from '../findings/auditor';
import type { Context } from '../cluster/cluster';
import { withManifests } from './explain';

export async function getRoutingOverview(context: Context, query: { q?: string }): Promise<RoutingOverview> {
  const { audit, rights, stale } = await openAudit(context);
  const forbidden = isEmpty(rights.visibility);
  return {
    ...summarize(audit.routingRows, rights.visibility, query.q),
    causes: forbidden ? [] : sharedCauses(audit.inputs.network, Date.now()),
    stale,
    forbidden,
  };
}

export async function listRoutedControlPlanes(
  context: Context,
  query: z.infer<typeof routingRowsQuery>,
): Promise<RoutingRowPage> {
  const { audit, rights } = await openAudit(context);
  return rowsInGroup(query.way, audit.routingRows, rights.visibility, { limit: DEFAULT_PAGE_SIZE, ...query });
}

/** A POST, though it changes nothing: a pasted URL may hold a token, which has no place in an access log. */
export async function createTrace(context: Context, { url }: { url: string }): Promise<TraceResult> {
  const { audit, rights } = await openAudit(context);
  const { network } = audit.inputs;
  const { visibility } = rights;
  const reader = { canSee: (namespace?: string) => isVisible(visibility, namespace), seesAll: visibility === 'all' };
  return withManifests(traceUrl(url, network, reader), network, context.actor);
}
