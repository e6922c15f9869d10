import { z } from 'zod';
import { scheduleSchema } from '../control-planes/requests';
import { MAX_BULK_ROWS } from '../fleet/query';
import { fleetFilter } from '../fleet/api';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { dnsLabel, labelsOf, lifetime, objectName } from '../schemas/fields';
import { deletionPolicy } from '../schemas/kplane';

export const bulkActionSchema = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('label'),
    /** Null removes one. */
    labels: labelsOf(z.string().nullable()).refine(
      (labels) => Object.keys(labels).length >= 1 && Object.keys(labels).length <= 20,
      'must have from 1 to 20 labels',
    ),
  }),
  /** To this many seconds from now. It never shortens a life, nor gives an expiry to one that has none. */
  z.strictObject({ type: z.literal('extend'), expiresIn: lifetime }),
  /** Sets each one's own schedule, or with null removes it. What a class or a blueprint requires stays. */
  z.strictObject({ type: z.literal('schedule'), snapshotSchedule: scheduleSchema.nullable() }),
  z.strictObject({ type: z.enum(['protect', 'unprotect', 'delete']) }),
]);
export type BulkAction = z.infer<typeof bulkActionSchema>;

const ref = { namespace: dnsLabel, name: objectName };
const rowsOf = <Row extends z.ZodType>(row: Row): z.ZodArray<Row> => z.array(row).min(1).max(MAX_BULK_ROWS);

export const selectionRequest = z.strictObject({
  /** The list's filters. */
  filter: z.strictObject(fleetFilter.shape),
  /** Only these are considered. Without them, the reply has everything that the filter matches. */
  among: rowsOf(z.strictObject(ref)).optional(),
});
export type SelectionRequest = z.infer<typeof selectionRequest>;

export const selectionSchema = namedObject('Selection', {
  items: z.array(z.object({ namespace: z.string(), name: z.string() })),
});

export const bulkPreviewRequest = z
  .strictObject({
    action: bulkActionSchema,
    controlPlanes: rowsOf(z.strictObject(ref)).optional(),
    /** The list's filters. */
    filter: z.strictObject(fleetFilter.shape).optional(),
  })
  .refine(({ controlPlanes, filter }) => !controlPlanes !== !filter, 'needs either controlPlanes or filter');
export type BulkPreviewRequest = z.infer<typeof bulkPreviewRequest>;

/** A row is acted on only while it is this very object, and for a delete has this policy. */
const targetSchema = z.strictObject({ ...ref, uid: z.string().min(1).max(64), deletionPolicy });
export type BulkTarget = z.infer<typeof targetSchema>;

export const bulkRequest = z.strictObject({ action: bulkActionSchema, targets: rowsOf(targetSchema) });
export type BulkRequest = z.infer<typeof bulkRequest>;

const bulkRowSchema = namedObject('BulkRow', {
  namespace: z.string(),
  name: z.string(),
  /** In a preview, `pending` is one that would be changed. */
  outcome: z.enum(['pending', 'done', 'unchanged', 'refused']),
  reason: z.string().optional(),
});
export type BulkRow = z.infer<typeof bulkRowSchema>;
export type Outcome = Pick<BulkRow, 'outcome' | 'reason'>;

export const bulkPreviewSchema = namedObject('BulkPreview', {
  items: z.array(z.object({ ...bulkRowSchema.shape, destroys: z.boolean() })),
  /** How many would have their data erased, and how many would be refused. */
  destroyed: z.number(),
  refused: z.number(),
  /** The pending rows, to hand to the job. */
  targets: z.array(targetSchema),
  plan: planSchema,
});
export type BulkPreview = z.infer<typeof bulkPreviewSchema>;

export const bulkJobSchema = namedObject('BulkJob', {
  id: z.string(),
  action: bulkActionSchema,
  /** `Finished` has a result for every row, refusals included. `Interrupted` can be resumed by whoever started it. */
  phase: z.enum(['Running', 'Interrupted', 'Finished']),
  startedAt: z.string(),
  error: z.string().optional(),
  items: z.array(bulkRowSchema),
});
export type BulkJob = z.infer<typeof bulkJobSchema>;

export const storedRowSchema = z.object({
  ...targetSchema.shape,
  ...bulkRowSchema.shape,
  /** The confirmation of this row's part of the plan, where the job was started with one. */
  confirm: z.string().optional(),
});
export type StoredRow = z.infer<typeof storedRowSchema>;
export const bulkParams = z.object({ id: dnsLabel });
