import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';
import { URL_KINDS } from '../endpoints/urls';
import { MAX_PAGE_SIZE } from '../fleet/query';
import { namedObject } from '../named-object';
import { errorBodySchema } from '../problems/api';
import { FINDING_CODES } from '../problems/catalogue';
import { SEVERITIES } from '../problems/severity';
import { causeSchema } from '../routing/causes';
import { dnsLabel, objectName } from '../schemas/fields';
import { eachOf } from '../schemas/replies';
import { findingSchema, FIXES } from './finding';

/* What the findings calls reply. */

const findingViewSchema = namedObject('FindingView', {
  ...findingSchema.shape,
  risk: z.string(),
  remedy: z.string(),
  /** A few of the control planes that it collides with. Only for a reader who may list them all. */
  others: z.array(z.string()).optional(),
  /** With `others`, how many control planes are in the collision, this one included. */
  parties: z.number().optional(),
  /** Why the user cannot apply its fix. */
  fixDenied: z.string().optional(),
});
export type FindingView = z.infer<typeof findingViewSchema>;

const findingsPageSchema = namedObject('FindingsPage', {
  items: z.array(findingViewSchema),
  total: z.number(),
  /** Both count what matches every filter but the severity and the code. */
  counts: eachOf(SEVERITIES, z.number()),
  codes: z.partialRecord(z.enum(FINDING_CODES), z.number()),
});
export type FindingsPage = z.infer<typeof findingsPageSchema>;

export const findingsResponseSchema = namedObject('FindingsResponse', {
  ...findingsPageSchema.shape,
  causes: z.array(causeSchema),
  stale: z.boolean(),
  forbidden: z.boolean(),
});
export type FindingsResponse = z.infer<typeof findingsResponseSchema>;

export const fixResultSchema = namedObject('FixResult', {
  /** What was written, or with `dryRun` would be. */
  manifest: z.string(),
});
export type FixResult = z.infer<typeof fixResultSchema>;

const retainedPathSchema = namedObject('RetainedPath', {
  clusterPath: z.string(),
  /** The control plane that left it. */
  namespace: z.string(),
  name: z.string(),
  claimedAt: z.string(),
  /** Its policy was Destroy, but Planedeck did not see the operator carry that out. */
  underDestroy: z.boolean(),
  /** A purge has begun. Asking for it again finishes one that was interrupted. */
  purging: z.boolean(),
  /** Its namespace has been made again, and may be a restore that is to get this data back. */
  awaitsRelink: z.boolean(),
});
export type RetainedPath = z.infer<typeof retainedPathSchema>;

export const retainedPageSchema = namedObject('RetainedPage', {
  items: z.array(
    z.object({
      ...retainedPathSchema.shape,
      reattachDenied: z.string().nullable(),
      purgeDenied: z.string().nullable(),
    }),
  ),
  total: z.number(),
  /** Why the user cannot purge whatever is listed or call a purge off, or null if they can. */
  denied: z.string().nullable(),
  forbidden: z.boolean(),
});
export type RetainedPage = z.infer<typeof retainedPageSchema>;

export const purgeOutcomeSchema = namedObject('PurgeOutcome', {
  clusterPath: z.string(),
  error: errorBodySchema.optional(),
});
export type PurgeOutcome = z.infer<typeof purgeOutcomeSchema>;

/* What the routing and findings calls take. */

const MAX_URL_LENGTH = 2048;

export const searchQuery = z.object({ q: z.string().max(MAX_URL_LENGTH).optional() });

export const pageQuery = searchQuery.extend({
  offset: z.coerce.number().int().min(0).optional(),
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).optional(),
});

export const findingsQuery = pageQuery.extend({
  namespace: dnsLabel.optional(),
  name: objectName.optional(),
  severity: z.enum(SEVERITIES).optional(),
  code: z.enum(FINDING_CODES).optional(),
  grouped: z
    .stringbool()
    .optional()
    .describe('Give one finding for each collision, to whoever may see all its parties.'),
});

export const routingRowsQuery = pageQuery.extend({ way: z.string().max(MAX_URL_LENGTH) });
export const traceRequest = z.strictObject({ url: z.string().trim().min(1).max(MAX_URL_LENGTH) });
export const checkRequest = z.strictObject({ url: z.enum(URL_KINDS) });
export const fixParams = controlPlaneParams.extend({ fix: z.enum(FIXES) });
export const retainedParams = z.object({ clusterPath: dnsLabel });
export const purgeRequest = z.strictObject({ clusterPaths: z.array(dnsLabel).min(1).max(100) });

export type FindingsQuery = z.infer<typeof findingsQuery>;
