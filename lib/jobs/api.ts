import { z } from 'zod';
import { namedObject } from '../named-object';

const JOB_KINDS = [
  'migration',
  'move',
  'bulk change',
  'snapshot',
  'restore',
  'preview',
  'clone',
  'purge',
  'rotation',
  'resolution',
  'add-on',
] as const;
export type JobKind = (typeof JOB_KINDS)[number];

export const jobSchema = namedObject('Job', {
  id: z.string(),
  kind: z.enum(JOB_KINDS),
  /** An Interrupted job goes no further until someone resumes it. */
  state: z.enum(['Waiting', 'Running', 'Interrupted']),
  /** These two are there if the job acts on one control plane. */
  namespace: z.string().optional(),
  controlPlane: z.string().optional(),
  clusterPath: z.string().optional(),
  user: z.string().optional(),
  startedAt: z.string(),
  /** The state that cancelling it would leave. */
  ifCancelled: z.string(),
});
export type JobSummary = z.infer<typeof jobSchema>;

export const cancelledJobSchema = namedObject('CancelledJob', {
  id: z.string(),
  kind: z.enum(JOB_KINDS),
  /** The state that it has left, and the way on. */
  outcome: z.string(),
});
export type CancelledJob = z.infer<typeof cancelledJobSchema>;

export const jobParams = z.object({ id: z.string().min(1).max(300) });

/** What a lock says of the job that holds it. */
export const jobLabelSchema = jobSchema.omit({ state: true, ifCancelled: true });
export type JobLabel = z.infer<typeof jobLabelSchema>;
