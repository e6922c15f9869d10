import { z } from 'zod';
import { jobJournalSchema, journalFormat } from '../jobs/journal';
import { bulkActionSchema, bulkJobSchema, storedRowSchema, type BulkJob } from './api';

const journalSchema = jobJournalSchema.extend({
  phase: bulkJobSchema.shape.phase,
  action: bulkActionSchema,
  rows: z.array(storedRowSchema),
});
export type BulkJournal = z.infer<typeof journalSchema>;

export const BULK_FORMAT = journalFormat({ record: 'bulk-change', version: '1' }, journalSchema);

export function bulkView({ id, action, phase, history: [first], error, rows }: BulkJournal): BulkJob {
  const items = rows.map(({ namespace, name, outcome, reason }) => ({ namespace, name, outcome, reason }));
  return { id, action, phase, startedAt: first?.at ?? '', error, items };
}
