import { checkRequest, routingRowsQuery, searchQuery, traceRequest } from '../findings/api';
import { liveCheckSchema, routingOverviewSchema, routingResponseSchema, routingRowPageSchema } from '../routing/api';
import { traceResultSchema } from '../routing/explain';
import { call, CP, type Calls } from './call';
import { controlPlaneCall } from './control-planes';

export const ROUTING_CALLS = {
  getRouting: controlPlaneCall(`GET ${CP}/{name}/routing`, "Explain where a control plane's URLs lead", {
    follows: 'control-plane',
    reply: routingResponseSchema,
  }),
  checkUrl: controlPlaneCall(`POST ${CP}/{name}/routing/checks`, "Connect to one of a control plane's URLs", {
    body: checkRequest,
    reply: liveCheckSchema,
  }),
  getRoutingOverview: call('GET /routing', "The fleet's ways in", {
    query: searchQuery,
    follows: 'control-planes',
    reply: routingOverviewSchema,
  }),
  listRoutedControlPlanes: call('GET /routing/control-planes', 'List the control planes behind one way in', {
    query: routingRowsQuery,
    follows: 'control-planes',
    reply: routingRowPageSchema,
  }),
  createTrace: call('POST /routing/traces', 'Trace a URL', { body: traceRequest, reply: traceResultSchema }),
} satisfies Calls;
