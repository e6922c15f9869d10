import { z } from 'zod';
import { parseJson, type RecordFormat, type StoredRecord } from '../state';

export const stepRecordSchema = z.object({
  name: z.string(),
  state: z.enum(['pending', 'running', 'done', 'failed']),
  /** Objects handled, of how many. A step that only waits has none. */
  done: z.number(),
  total: z.number(),
  startedAt: z.string().optional(),
  finishedAt: z.string().optional(),
});

/** All that another process needs in order to carry a job on. A type of job adds its own fields, and no credential. */
export const jobJournalSchema = z.object({
  id: z.string(),
  /** Running, Interrupted, RolledBack, or what the type of job calls its other phases. */
  phase: z.string(),
  direction: z.enum(['forward', 'back']),
  /** Where the objects are. It is `between` from before the first change until the result has been verified. */
  standing: z.enum(['before', 'between', 'after']),
  steps: z.array(stepRecordSchema),
  history: z.array(z.object({ at: z.string(), by: z.string(), action: z.string() })).min(1),
  /** What the run decided on its own, and the admin should know. */
  notes: z.array(z.string()),
  error: z.string().optional(),
});

export type StepRecord = z.infer<typeof stepRecordSchema>;
export type JobJournal = z.infer<typeof jobJournalSchema>;

/** A journal is written back whole, so it is checked and then kept as it came, with any fields that are unknown. */
export function journalFormat<J extends JobJournal>(format: RecordFormat, schema: z.ZodType<J>): StoredRecord<J> {
  const checked = z.custom<J>((journal) => schema.safeParse(journal).success);
  return {
    ...format,
    schema: z.object({ journal: z.preprocess(parseJson, checked) }).transform(({ journal }) => journal),
    encode: (journal) => ({ journal: JSON.stringify({ ...journal, resourceVersion: undefined }) }),
  };
}

export function journalName({ record }: RecordFormat, id: string): string {
  return `${record}-${id}`;
}

export function pendingStep<Name extends string>(name: Name, total: number): StepRecord & { name: Name } {
  return { name, state: 'pending', done: 0, total };
}

/** Where the objects are once a job has gone all the way in its direction. */
export function goalOf({ direction }: JobJournal): JobJournal['standing'] {
  return direction === 'forward' ? 'after' : 'before';
}

export function addHistory(journal: JobJournal, { username }: { username: string }, action: string): void {
  journal.history.push({ at: new Date().toISOString(), by: username, action });
}

export function markInterrupted(journal: JobJournal): void {
  journal.phase = 'Interrupted';
  for (const step of journal.steps) if (step.state === 'running') step.state = 'failed';
}
