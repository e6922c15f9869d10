import { placementsQuery, searchQuery, traceRequest } from '@/lib/findings/requests';
import { DEFAULT_PAGE_SIZE, isEmpty, isVisible } from '@/lib/fleet/query';
import type { PlacementPage, RoutingOverview } from '@/lib/routing/api';
import { sharedCauses } from '@/lib/routing/causes';
import { placementsOn, summarize } from '@/lib/routing/overview';
import { traceUrl, type Trace } from '@/lib/routing/trace';
import { operation } from '../http/operation';
import { withManifests } from './manifests';

export const getRoutingOverview = operation({
  query: searchQuery,
  async run({ runtime, caller, query }): Promise<RoutingOverview> {
    const { audit, rights, stale } = await runtime.findings.open(caller);
    const forbidden = isEmpty(rights.visibility);
    return {
      ...summarize(audit.placements, rights.visibility, query.q),
      causes: forbidden ? [] : sharedCauses(audit.evidence.network, Date.now()),
      stale,
      forbidden,
    };
  },
});

export const listPlacements = operation({
  query: placementsQuery,
  async run({ runtime, caller, query }): Promise<PlacementPage> {
    const { audit, rights } = await runtime.findings.open(caller);
    return placementsOn(query.way, audit.placements, rights.visibility, { limit: DEFAULT_PAGE_SIZE, ...query });
  },
});

/** A POST, though it changes nothing: a pasted URL may hold a token, which has no place in an access log. */
export const createTrace = operation({
  body: traceRequest,
  async run({ runtime, caller, body }): Promise<Trace> {
    const { audit, rights } = await runtime.findings.open(caller);
    const { network } = audit.evidence;
    const { visibility } = rights;
    const reader = { sight: (namespace?: string) => isVisible(visibility, namespace), seesAll: visibility === 'all' };
    return withManifests(traceUrl(body.url, network, reader), network, caller);
  },
});
