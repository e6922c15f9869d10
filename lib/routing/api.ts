import { z } from 'zod';
import { URL_KINDS } from '../endpoints/urls';
import { namedObject } from '../named-object';
import { registrationRoutingSchema } from '../operator/api';
import { eachOf } from '../schemas/replies';
import { causeSchema } from './causes';
import { traceSchema, VERDICTS } from './hop';
import { routeGroupSchema, routingRowSchema } from './row';

/* What the routing calls reply. */

const verdictCounts = eachOf(VERDICTS, z.number());

export const routingResponseSchema = namedObject('RoutingResponse', {
  /** Planedeck's own URL for it, which people's kubectl uses. A trace of it checks each of its hops. */
  proxyUrl: z.string(),
  ...eachOf(URL_KINDS, traceSchema).shape,
  /** Null where the user may not list Registrations. */
  registrations: z.array(registrationRoutingSchema).nullable(),
  causes: z.array(causeSchema),
  /** For each URL, why it cannot be checked live, or null if it can. */
  checkRefusals: eachOf(URL_KINDS, z.string().nullable()),
  stale: z.boolean(),
});
export type RoutingResponse = z.infer<typeof routingResponseSchema>;

const routeGroupSummarySchema = namedObject('RouteGroupSummary', {
  ...routeGroupSchema.shape,
  id: z.string(),
  total: z.number(),
  counts: verdictCounts,
});
export type RouteGroupSummary = z.infer<typeof routeGroupSummarySchema>;

export const routingOverviewSchema = namedObject('RoutingOverview', {
  /** Those with the most broken control planes first. */
  ways: z.array(routeGroupSummarySchema),
  totalWays: z.number(),
  counts: verdictCounts,
  causes: z.array(causeSchema),
  stale: z.boolean(),
  forbidden: z.boolean(),
});
export type RoutingOverview = z.infer<typeof routingOverviewSchema>;

export const routingRowPageSchema = namedObject('RoutingRowPage', {
  items: z.array(routingRowSchema),
  total: z.number(),
});
export type RoutingRowPage = z.infer<typeof routingRowPageSchema>;

const checkStepSchema = namedObject('CheckStep', {
  step: z.enum(['dns', 'tls', 'readyz', 'identity']),
  verdict: z.enum(VERDICTS),
  detail: z.string(),
});
export type CheckStep = z.infer<typeof checkStepSchema>;

export const liveCheckSchema = namedObject('LiveCheck', {
  url: z.string(),
  verdict: z.enum(VERDICTS),
  /** It ends at the step that got no answer. */
  steps: z.array(checkStepSchema),
  certificateExpiresAt: z.string().optional(),
  /** From the start of the check to the reply's headers. */
  latencyMs: z.number().optional(),
});
export type LiveCheck = z.infer<typeof liveCheckSchema>;
