import { controlPlaneParams } from '../control-planes/requests';
import { checkRequest, routingRowsQuery, searchQuery, traceRequest } from '../findings/requests';
import { liveCheckSchema, routingOverviewSchema, routingResponseSchema, routingRowPageSchema } from '../routing/api';
import { traceResultSchema } from '../routing/trace';
import { CP, type Calls } from './call';

export const ROUTING_CALLS = {
  getRouting: {
    route: `GET ${CP}/{name}/routing`,
    summary: "Explain where a control plane's URLs lead",
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: routingResponseSchema,
  },
  checkUrl: {
    route: `POST ${CP}/{name}/routing/checks`,
    summary: "Connect to one of a control plane's URLs",
    params: controlPlaneParams,
    body: checkRequest,
    reply: liveCheckSchema,
  },
  getRoutingOverview: {
    route: 'GET /routing',
    summary: "The fleet's ways in",
    query: searchQuery,
    follows: 'control-planes',
    reply: routingOverviewSchema,
  },
  listRoutedControlPlanes: {
    route: 'GET /routing/control-planes',
    summary: 'List the control planes behind one way in',
    query: routingRowsQuery,
    follows: 'control-planes',
    reply: routingRowPageSchema,
  },
  createTrace: {
    route: 'POST /routing/traces',
    summary: 'Trace a URL',
    body: traceRequest,
    reply: traceResultSchema,
  },
} as const satisfies Calls;
