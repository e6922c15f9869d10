import { z } from 'zod';
import { AppError } from '../errors';
import { jobJournalSchema, journalFormat, journalName, stepRecordSchema } from '../jobs/journal';
import type { ConfigMap } from '../kube/core';
import { compareText, type Ref } from '../kube/object';
import { buildRecord, hasFormat, readRecord, recordMeta, STATE_NAMESPACE } from '../state';
import { operatorSchema } from './operator';
import { STORED_PHASES, type Phase } from './phase';
import { MIGRATION_KINDS, STEPS, type StepName } from './steps';

/** A document that may be too large for one object, stored in chunks beside the journal. */
const blobRefSchema = z.object({ name: z.string(), chunks: z.number(), sha256: z.string() });

export const migrationStepSchema = stepRecordSchema.extend({ name: z.enum(Object.keys(STEPS) as StepName[]) });

export const journalSchema = jobJournalSchema.extend({
  kind: z.enum(MIGRATION_KINDS),
  phase: z.enum(STORED_PHASES),
  controlPlanes: z.number(),
  /** Of a move: the namespaces that it empties and fills. Earlier releases did not record them. */
  from: z.array(z.string()).optional(),
  to: z.string().optional(),
  /** Of a move: the cluster paths that no other job may act on while it is under way. Earlier releases lack them. */
  paths: z.array(z.string()).optional(),
  steps: z.array(migrationStepSchema),
  /** The codes of the blockers that an admin lifted. The history says who. */
  acknowledged: z.array(z.string()),
  /** The operator before the migration, and as a rollback found it. */
  operator: operatorSchema.optional(),
  successor: operatorSchema.optional(),
  operatorImage: z.string().optional(),
  /** The last renewal of each operator Lease that was then watched until it expired. */
  expiredLeases: z.array(z.string()),
  swappedAt: z.string().optional(),
  /** The backup came from a file, so objects that have gone are to be brought back. */
  restored: z.boolean().optional(),
  request: blobRefSchema.optional(),
  backup: blobRefSchema.optional(),
  /** An admin deleted the backup, so only a downloaded copy can roll the migration back. */
  backupDeleted: z.boolean().optional(),
  report: blobRefSchema.optional(),
  /** An admin gave it up where it stood. Its stored phase is one that has ended, and `phaseOf` tells the two apart. */
  abandoned: z.boolean().optional(),
});

export type BlobRef = z.infer<typeof blobRefSchema>;
export type Journal = z.infer<typeof journalSchema>;

export const JOURNAL_FORMAT = journalFormat({ record: 'migration', version: '1' }, journalSchema);

export const MIGRATION_LOCK = recordMeta({ record: 'migration-lock', version: '1' }, 'planedeck-migration');

/** Whether a migration concerns this control plane. One that does not say what it concerns may concern any. */
export function holdsPath(
  { paths, from, to }: Pick<Journal, 'paths' | 'from' | 'to'>,
  { clusterPath, namespace }: { clusterPath: string; namespace?: string },
): boolean {
  return paths?.includes(clusterPath) ?? (!from || !namespace || [...from, to].includes(namespace));
}

export function phaseOf({ phase, abandoned }: Journal): Phase {
  return abandoned ? 'Abandoned' : phase;
}

export function journalRef(id: string): Ref {
  return { namespace: STATE_NAMESPACE, name: journalName(JOURNAL_FORMAT, id) };
}

/** How the names of the Secrets that hold a migration's backup begin. */
export function backupPrefix(id: string): string {
  return `${journalRef(id).name}-backup`;
}

export function journalRecord(journal: Journal): ConfigMap {
  return buildRecord(JOURNAL_FORMAT, journalRef(journal.id).name, journal);
}

export function readJournal(record: ConfigMap): Journal {
  const journal = readRecord(JOURNAL_FORMAT, record);
  if (journal && journalRef(journal.id).name === record.metadata.name) return journal;
  const why = hasFormat(record.metadata, JOURNAL_FORMAT)
    ? `is damaged. To abandon it, run "kubectl -n planedeck-system delete configmap ${record.metadata.name}" and "kubectl delete validatingwebhookconfiguration planedeck-migration-freeze --ignore-not-found". That moves nothing and does not start the operator. A downloaded backup can then be restored`
    : 'was written by another release of Planedeck. Use that one';
  throw new AppError('Conflict', `The journal ${record.metadata.name} ${why}.`);
}

export function newestFirst(a: Journal, b: Journal): number {
  return compareText(b.history[0]?.at ?? '', a.history[0]?.at ?? '');
}
