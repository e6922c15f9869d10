import { z } from 'zod';
import type { DiffLine } from '../diff';
import { AppError, type ErrorBody } from '../errors';
import { dnsLabel, dryRunQuery, objectName } from '../schemas/fields';

export const MAX_IMPORT_BYTES = 1_000_000;

/** Call it with a file's size before reading the file. */
export function checkImportSize(bytes: number): void {
  if (bytes > MAX_IMPORT_BYTES)
    throw new AppError('TooLarge', 'The file is over the limit of 1 MB. Import it in parts.');
}

export const importQuery = dryRunQuery.extend({
  /** For the objects that name none. */
  namespace: dnsLabel.optional(),
  /** How many control planes the caller has been told this turns to Destroy. */
  confirmDestroy: z.coerce.number().int().min(0).optional(),
});

export const exportQuery = z
  .object({ namespace: dnsLabel.optional(), name: objectName.optional() })
  .refine(({ namespace, name }) => namespace || !name, { path: ['namespace'], message: 'is required with name' });

export interface ImportResult {
  /** Where the object starts. */
  line: number;
  kind: string;
  namespace?: string;
  name: string;
  /** In a dry run, what it would be. */
  outcome: 'created' | 'updated' | 'unchanged' | 'skipped' | 'refused';
  notes: string[];
  turnsToDestroy?: number;
  /** Only in a dry run. */
  diff?: DiffLine[];
  error?: ErrorBody & { line: number };
}

export interface ImportReply {
  dryRun: boolean;
  /** In the file's order. */
  items: ImportResult[];
  turnsToDestroy: number;
}
