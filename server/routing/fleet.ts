import { routingRowsQuery, searchQuery, traceRequest } from '@/lib/findings/requests';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import type { RoutingRowPage, RoutingOverview } from '@/lib/routing/api';
import { sharedCauses } from '@/lib/routing/causes';
import { rowsInGroup, summarize } from '@/lib/routing/overview';
import { traceUrl, type TraceResult } from '@/lib/routing/trace';
import { operation } from '../http/operation';
import { withManifests } from './manifests';

export const getRoutingOverview = operation({
  query: searchQuery,
  async run({ runtime, caller, query }): Promise<RoutingOverview> {
    const { audit, rights, stale } = await runtime.findings.open(caller);
    const forbidden = isEmpty(rights.visibility);
    return {
      ...summarize(audit.routingRows, rights.visibility, query.q),
      causes: forbidden ? [] : sharedCauses(audit.inputs.network, Date.now()),
      stale,
      forbidden,
    };
  },
});

export const listRoutingRows = operation({
  query: routingRowsQuery,
  async run({ runtime, caller, query }): Promise<RoutingRowPage> {
    const { audit, rights } = await runtime.findings.open(caller);
    return rowsInGroup(query.way, audit.routingRows, rights.visibility, { limit: DEFAULT_PAGE_SIZE, ...query });
  },
});

/** A POST, though it changes nothing: a pasted URL may hold a token, which has no place in an access log. */
export const createTrace = operation({
  body: traceRequest,
  async run({ runtime, caller, body }): Promise<TraceResult> {
    const { audit, rights } = await runtime.findings.open(caller);
    const { network } = audit.inputs;
    const { visibility } = rights;
    const reader = { canSee: (namespace?: string) => isVisible(visibility, namespace), seesAll: visibility === 'all' };
    return withManifests(traceUrl(body.url, network, reader), network, caller);
  },
});
