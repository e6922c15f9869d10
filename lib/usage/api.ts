import { z } from 'zod';
import { MAX_PAGE_SIZE } from '../fleet/query';
import { namedObject } from '../named-object';
import { dnsLabel, shortText } from '../schemas/fields';

const GROUPINGS = ['controlPlane', 'tenant', 'costCentre'] as const;
export type Grouping = (typeof GROUPINGS)[number];

const SORT_FIELDS = ['bytes', 'objects', 'requests', 'errors', 'hours', 'name'] as const;
export type SortField = (typeof SORT_FIELDS)[number];

export const usageFilter = z
  .object({
    groupBy: z.enum(GROUPINGS),
    /** A leading minus puts the most first. The default is `-bytes`. */
    sort: z.enum([...SORT_FIELDS, ...SORT_FIELDS.map((field) => `-${field}` as const)]),
    namespace: dnsLabel,
    /** The name of a control plane. */
    name: shortText,
    costCentre: shortText,
  })
  .partial();
export type UsageFilter = z.infer<typeof usageFilter>;

export const usageQuery = usageFilter.extend({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).optional(),
  offset: z.coerce.number().int().min(0).optional(),
});
export type UsageQuery = z.infer<typeof usageQuery>;

/** Null where it is unknown. */
const figure = z.number().nullable();

const figures = {
  objects: figure,
  bytes: figure,
  /** How many control planes `objects` and `bytes` leave out, in whole or in part. */
  unmeasured: z.number(),
  requests: figure,
  errors: figure,
  hours: figure,
};

const totalsSchema = namedObject('UsageTotals', {
  ...figures,
  /** Those that exist now. */
  controlPlanes: z.number(),
  /** The time of the oldest measurement that is part of `objects` and `bytes`. */
  measuredAt: z.string().nullable(),
  /** The time of the latest count that is part of `requests` and `errors`. */
  countedAt: z.string().nullable(),
});
export type UsageTotals = z.infer<typeof totalsSchema>;

const rowSchema = namedObject('UsageRow', {
  /** Empty for a cost centre, and for control planes that are cluster-scoped. */
  namespace: z.string(),
  /** Empty for the sum of a tenant's older deleted control planes, and for those without a cost centre. */
  name: z.string(),
  costCentre: z.string().optional(),
  /** The control plane or the tenant is no longer here. */
  deleted: z.boolean(),
  ...totalsSchema.shape,
});
export type UsageRow = z.infer<typeof rowSchema>;

const daySchema = namedObject('UsageDay', { day: z.string(), ...figures });
export type UsageDay = z.infer<typeof daySchema>;

export const usageReportSchema = namedObject('UsageReport', {
  items: z.array(rowSchema),
  total: z.number(),
  offset: z.number(),
  /** Like `days`, of every row that matches, and not of this page alone. */
  totals: totalsSchema,
  days: z.array(daySchema),
  /** When the history began, or null if there is none. */
  since: z.string().nullable(),
  /** Part of the history cannot be read, and the sums leave out the tenants that it concerns. */
  incomplete: z.boolean(),
  stale: z.boolean(),
  forbidden: z.boolean(),
});
export type UsageReport = z.infer<typeof usageReportSchema>;
