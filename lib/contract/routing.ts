import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';
import { checkRequest, routingRowsQuery, searchQuery, traceRequest } from '../findings/requests';
import type { LiveCheck, RoutingOverview, RoutingResponse, RoutingRowPage } from '../routing/api';
import type { TraceResult } from '../routing/trace';
import { CP, type Calls } from './call';

export const ROUTING_CALLS = {
  getRouting: {
    route: `GET ${CP}/{name}/routing`,
    summary: "Explain where a control plane's URLs lead",
    params: controlPlaneParams,
    follows: 'control-plane',
    reply: z.custom<RoutingResponse>(),
  },
  checkUrl: {
    route: `POST ${CP}/{name}/routing/checks`,
    summary: "Connect to one of a control plane's URLs",
    params: controlPlaneParams,
    body: checkRequest,
    reply: z.custom<LiveCheck>(),
  },
  getRoutingOverview: {
    route: 'GET /routing',
    summary: "The fleet's ways in",
    query: searchQuery,
    follows: 'control-planes',
    reply: z.custom<RoutingOverview>(),
  },
  listRoutedControlPlanes: {
    route: 'GET /routing/control-planes',
    summary: 'List the control planes behind one way in',
    query: routingRowsQuery,
    follows: 'control-planes',
    reply: z.custom<RoutingRowPage>(),
  },
  createTrace: {
    route: 'POST /routing/traces',
    summary: 'Trace a URL',
    body: traceRequest,
    reply: z.custom<TraceResult>(),
  },
} as const satisfies Calls;
