import { z } from 'zod';
import type { Ref } from '../kube/object';
import { namedObject } from '../named-object';
import { SEVERITIES } from '../problems/severity';
import { dnsLabel, shortText } from '../schemas/fields';
import { freezeSchema } from '../schemas/freeze';
import { eachOf } from '../schemas/replies';
import { COUNTED_FILTERS, MAX_PAGE_SIZE, SORT_FIELDS } from './query';
import { STATUSES } from './status';

export const healthSchema = eachOf(STATUSES, z.number()).meta({ id: 'Health' });
export type Health = z.infer<typeof healthSchema>;

/** Who uses a class or a blueprint. `total` counts only what the caller may list. */
export function usageSchema<User extends z.ZodType>(
  user: User,
): z.ZodObject<{ total: z.ZodNumber; items: z.ZodArray<User> }> {
  return z.object({ total: z.number(), items: z.array(user) });
}
export type Usage<User = Ref> = z.infer<ReturnType<typeof usageSchema<z.ZodType<User>>>>;

/** On a row of the fleet: its worst severity, and how many findings it has. */
const findingsBadgeSchema = namedObject('FindingsBadge', { severity: z.enum(SEVERITIES), count: z.number() });
export type FindingsBadge = z.infer<typeof findingsBadgeSchema>;

export const fleetRowSchema = namedObject('FleetRow', {
  /** Empty while the CRDs are cluster-scoped. */
  namespace: z.string(),
  name: z.string(),
  /** As the operator last reported, once a clone is filled and a new one has its add-ons. While an edit is unreported, `status` is pending. */
  ready: z.boolean(),
  clusterPath: z.string(),
  managementNamespace: z.string(),
  status: z.enum(STATUSES),
  reason: z.string(),
  className: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  createdAt: z.string(),
  /** Unknown for one that was created past both the dashboard and the webhook, or by an earlier release. */
  createdBy: z.string().optional(),
  /** The earlier of its own expiry and the one that its class gives it for being idle. */
  expiresAt: z.string().optional(),
  /** Its class's limit in seconds, if `expiresAt` comes from idleness. Any use then puts it off. */
  expiresIfIdleFor: z.number().optional(),
  protected: z.boolean(),
  frozen: z.boolean(),
  freeze: freezeSchema.optional(),
  /** Through the proxy, to within five minutes. Use of the shared kubeconfig cannot be seen. */
  lastUsedAt: z.string().optional(),
  /** Its record of use cannot be read, so the absence of `lastUsedAt` does not mean that it was never used. */
  lastUseUnknown: z.boolean().optional(),
  /** When its latest complete snapshot was asked for. */
  lastSnapshotAt: z.string().optional(),
  findings: findingsBadgeSchema.optional(),
});
export type FleetRow = z.infer<typeof fleetRowSchema>;
export type LastUse = Pick<FleetRow, 'lastUsedAt' | 'lastUseUnknown'>;

const fleetPageSchema = namedObject('FleetPage', {
  items: z.array(fleetRowSchema),
  total: z.number(),
  nextCursor: z.string().nullable(),
  previousCursor: z.string().nullable(),
  /** How many matching rows come before this page. */
  offset: z.number(),
  /** Of the rows that match every filter but the status. */
  counts: healthSchema,
  /** With `holds`: how many match the other filters and are left out, since it is not known what they hold. */
  holdsUnknown: z.number().optional(),
  /** When `holds` finds nothing: a few similar types that it would find. */
  holdsSimilar: z.array(z.string()).optional(),
});
export type FleetPage = z.infer<typeof fleetPageSchema>;

export const fleetResponseSchema = namedObject('FleetResponse', {
  ...fleetPageSchema.shape,
  /** The watch behind these rows is broken, so they may be out of date. */
  stale: z.boolean(),
  /** The user may list control planes nowhere, which is not the same as there being none. */
  forbidden: z.boolean(),
});
export type FleetResponse = z.infer<typeof fleetResponseSchema>;

const shareSchema = namedObject('Share', {
  /** Empty for control planes without a class. */
  name: z.string(),
  total: z.number(),
  ready: z.number(),
});
export type Share = z.infer<typeof shareSchema>;

const breakdownSchema = namedObject('Breakdown', {
  /** The largest few. */
  items: z.array(shareSchema),
  groups: z.number(),
});
export type Breakdown = z.infer<typeof breakdownSchema>;

const fleetSummarySchema = namedObject('FleetSummary', {
  total: z.number(),
  counts: healthSchema,
  /** For each day in UTC, how many of today's control planes existed by its end. `GET /usage` also counts deleted ones. */
  growth: z.array(z.object({ day: z.string(), total: z.number() })),
  byTenant: breakdownSchema,
  byClass: breakdownSchema,
});
export type FleetSummary = z.infer<typeof fleetSummarySchema>;

export const overviewSchema = namedObject('Overview', {
  ...fleetSummarySchema.shape,
  /** Those under `byTenant` that are in the tenant tree, and not plain namespaces. */
  tenants: z.array(z.string()),
  /** The first few control planes that a platform admin has frozen, and how many there are. */
  frozen: z.object({ items: z.array(fleetRowSchema), total: z.number() }),
  forbidden: z.boolean(),
});
export type Overview = z.infer<typeof overviewSchema>;

export const namespaceListSchema = namedObject('NamespaceList', { items: z.array(z.string()), total: z.number() });
export type NamespaceList = z.infer<typeof namespaceListSchema>;

const STATUS_FILTERS = [...STATUSES, 'not-ready'] as const;

const seconds = z.coerce.number().int().min(0);

export const fleetQuery = z
  .object({
    namespace: dnsLabel,
    q: shortText,
    status: z
      .string()
      .transform((value) => value.toLowerCase().replace('notready', 'not-ready'))
      .pipe(z.enum(STATUS_FILTERS)),
    class: shortText,
    label: z.string().max(2048),
    /** A tenant and all its projects. */
    organisation: dnsLabel,
    createdBy: z.string().max(512),
    /** `never` is for those without an expiry. */
    expiresWithin: z.literal('never').or(seconds),
    /** Since its last use, or else its creation. */
    idleFor: seconds,
    /** Those with no complete snapshot from that many seconds back. `never` is for those that have none at all. */
    snapshotOlderThan: z.literal('never').or(seconds),
    /** Those that had this CRD, or objects of this built-in type, when they were last measured. */
    holds: z
      .string()
      .trim()
      .toLowerCase()
      .max(320)
      .regex(/^[a-z][a-z\d.-]*$/, 'must be the plural and group of a type, such as widgets.example.com'),
    sort: z.enum([...SORT_FIELDS, ...SORT_FIELDS.map((field) => `-${field}` as const)]),
    limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE),
    cursor: z.string().max(4096),
  })
  .partial();
export type FleetQuery = z.infer<typeof fleetQuery>;

export const fleetFilter = fleetQuery.omit({ limit: true, cursor: true });

/** The list's filters say which control planes are counted. */
export const filterValuesQuery = fleetFilter
  .omit({ sort: true })
  .extend({ field: z.enum(COUNTED_FILTERS), containing: z.string().max(512).optional() });
export type FilterValuesQuery = z.infer<typeof filterValuesQuery>;

export const filterValuesSchema = namedObject('FilterValues', {
  /** The best few, each with the number of control planes that have it. A label is `key=value`. */
  items: z.array(z.object({ value: z.string(), count: z.number() })),
  /** How many values there are in all. */
  total: z.number(),
});
export type FilterValues = z.infer<typeof filterValuesSchema>;

export const namespaceQuery = z.object({ q: shortText.optional(), verb: z.enum(['list', 'create']).default('list') });
