import { z } from 'zod';
import { diffLineSchema } from '../diff';
import { AppError } from '../errors';
import { namedObject } from '../named-object';
import type { OptionalField } from '../organisations/import';
import { planQuery, planSchema, type Effect } from '../plan/api';
import { errorBodySchema } from '../problems/api';
import { dnsLabel, objectName } from '../schemas/fields';

export const MAX_IMPORT_BYTES = 10_000_000;
export const MAX_IMPORT_OBJECTS = 10_000;
export const IN_PARTS = 'Import it in parts. An export marks where to cut it.';

/** Call it with a file's size before reading the file. */
export function checkImportSize(bytes: number): void {
  if (bytes > MAX_IMPORT_BYTES) throw new AppError('TooLarge', `The file is over the limit of 10 MB. ${IN_PARTS}`);
}

export const importQuery = planQuery
  .extend({
    /** For the objects that name none, or with `copy` for all. */
    namespace: dnsLabel.optional(),
    /** Makes new control planes like the file's, with paths of their own and no data. */
    copy: z.stringbool().optional(),
    /** How many control planes the caller has been told this turns to Destroy. Confirming the plan does as well. */
    confirmDestroy: z.coerce.number().int().min(0).optional(),
  })
  .refine(({ namespace, copy }) => namespace || !copy, { path: ['namespace'], message: 'is required with copy' });

export const exportQuery = z
  .object({ namespace: dnsLabel.optional(), name: objectName.optional() })
  .refine(({ namespace, name }) => namespace || !name, { path: ['namespace'], message: 'is required with name' });

const importResultSchema = namedObject('ImportResult', {
  /** Where the object starts. */
  line: z.number(),
  kind: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
  /** In a dry run, what it would be. */
  outcome: z.enum(['created', 'updated', 'unchanged', 'skipped', 'refused']),
  notes: z.array(z.string()),
  turnsToDestroy: z.number().optional(),
  /** Only in a dry run. */
  diff: z.array(diffLineSchema).optional(),
  error: z.object({ ...errorBodySchema.shape, line: z.number() }).optional(),
});
export type ImportResult = z.infer<typeof importResultSchema>;

export type ImportOutcome = Pick<ImportResult, 'outcome' | 'notes' | 'turnsToDestroy' | 'diff'> & {
  effects?: Effect[];
};

export const importReplySchema = namedObject('ImportReply', {
  dryRun: z.boolean(),
  /** In the file's order. */
  items: z.array(importResultSchema),
  turnsToDestroy: z.number(),
  /** Of all the objects that are not refused. */
  plan: planSchema,
});
export type ImportReply = z.infer<typeof importReplySchema>;

/** One object of a file, not yet checked. It is plain data, so that a worker can send it. */
export interface Manifest {
  content: Record<string, unknown>;
  /** The line of each field by its dotted path, and of the object itself by the empty one. */
  lines: Map<string, number>;
  /** For a spreadsheet's Organisation, the fields that the file has no column for. */
  unstated?: OptionalField[];
  /** What its author should know of how it was read. */
  notes?: string[];
}
