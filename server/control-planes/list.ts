import { fleetQuery, namespaceQuery } from '@/lib/fleet/requests';
import { namespaceParams } from '@/lib/schemas/fields';
import { operation } from '../http/operation';

export const listControlPlanes = operation({
  query: fleetQuery,
  run: async ({ runtime, caller, query }) => runtime.findings.withBadges(await runtime.cache.page(caller, query)),
});

export const listControlPlanesIn = operation({
  params: namespaceParams,
  query: fleetQuery,
  run: async ({ runtime, caller, params, query }) =>
    runtime.findings.withBadges(await runtime.cache.page(caller, { ...query, ...params })),
});

export const listNamespaces = operation({
  query: namespaceQuery,
  run: ({ runtime, caller, query }) => runtime.cache.namespaces(caller, query.verb, query.q),
});
