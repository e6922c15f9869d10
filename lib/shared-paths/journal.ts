import { z } from 'zod';
import { holderSchema } from '../claims/claim';
import { RESOLUTION_RECORD } from '../claims/exposure';
import { manifest } from '../deleted/record';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { parseJson, type StoredRecord } from '../state';

const evictedSchema = z.object({
  holder: holderSchema,
  /** Whether an admin has approved a copy of the shared data for it. */
  copy: z.boolean(),
  /** As it was before its policy was set to Retain. */
  controlPlane: manifest<ControlPlane>(),
  /** The Registrations that it owns, which are deleted with it. */
  registrations: z.array(manifest<Registration>()),
});
export type Evicted = z.infer<typeof evictedSchema>;

const journalSchema = z.object({
  startedBy: z.string(),
  startedAt: z.string(),
  /** A reserved path has none. */
  keeper: holderSchema.optional(),
  evicted: z.array(evictedSchema),
  /** The id of the snapshot that the copies are made from. */
  snapshot: z.string().optional(),
});

/** What was decided, and what could not be found again after a crash. How far it got is read from the cluster. */
export type ResolutionJournal = z.infer<typeof journalSchema>;

export const RESOLUTION_FORMAT: StoredRecord<ResolutionJournal> = {
  ...RESOLUTION_RECORD,
  schema: z.object({ journal: z.preprocess(parseJson, journalSchema) }).transform(({ journal }) => journal),
  encode: (journal) => ({ journal: JSON.stringify(journal) }),
};
