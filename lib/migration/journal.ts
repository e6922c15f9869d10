import { z } from 'zod';
import { AppError } from '../errors';
import { jobJournalSchema, journalFormat, journalName, stepRecordSchema, type StepRecord } from '../jobs/journal';
import type { ConfigMap } from '../kube/core';
import { type Ref } from '../kube/object';
import { sum } from '../numbers';
import { buildRecord, hasFormat, readRecord, recordMeta, STATE_NAMESPACE } from '../state';
import { isControlPlane, without, type TenantObject, type Transition } from './layout';
import { operatorSchema } from './operator';
import { STORED_PHASES, type Phase } from './phase';
import { trialsOf } from './rehearsal';

/** `scope` makes the three kinds namespaced. `move` takes control planes from one namespace to another. */
export const MIGRATION_KINDS = ['scope', 'move'] as const;
export type MigrationKind = (typeof MIGRATION_KINDS)[number];

interface StepFacts {
  title: string;
  /** What the step has to handle. */
  work?(transition: Transition): unknown[];
  /** How long it usually waits. */
  waitSeconds?: number;
}

const leaving = ({ from, to }: Transition): TenantObject[] => without(from.objects, to.objects);

const FACTS = {
  // An operator's Lease lasts 15 s.
  'stop-operator': { title: 'Stop the operator', waitSeconds: 15 },
  rehearse: { title: 'Try each create as a dry run', work: trialsOf },
  freeze: { title: 'Block writes to the fleet' },
  'back-up': { title: 'Check again and back up' },
  namespaces: { title: 'Create namespaces', work: ({ to }) => to.namespaces },
  pin: { title: 'Pin the deletion policy to Retain', work: (both) => leaving(both).filter(isControlPlane) },
  detach: { title: 'Detach dependents', work: ({ from }) => from.ownerships },
  'strip-finalizers': {
    title: 'Remove finalizers',
    work: (both) => leaving(both).filter(({ metadata }) => metadata.finalizers?.length),
  },
  swap: { title: 'Swap the CRDs', work: leaving },
  recreate: { title: 'Recreate objects and their status', work: ({ to }) => to.objects },
  claim: { title: 'Transfer the claims', work: ({ to }) => to.claims },
  route: { title: 'Move routes', work: ({ to }) => to.routes },
  remove: { title: 'Remove what was replaced' },
  // The collector refreshes what it knows of the API every 30 s.
  'await-collector': { title: 'Wait for the garbage collector', waitSeconds: 30 },
  reattach: { title: 'Restore owners', work: ({ to }) => to.ownerships },
  unpin: { title: 'Restore the deletion policy', work: ({ to }) => to.claims },
  verify: { title: 'Verify against the backup' },
  unfreeze: { title: 'Allow writes again' },
  'start-operator': { title: 'Start the operator' },
} satisfies Record<string, StepFacts>;

export type StepName = keyof typeof FACTS;
export type MigrationStep = StepRecord & { name: StepName };

/** What is shown of each step. Journals store the names, so those cannot change. */
export const STEPS: Record<StepName, StepFacts> = FACTS;

export function plannedTotal(name: StepName, transition: Transition): number {
  return STEPS[name].work?.(transition).length ?? 0;
}

const ASSUMED_PER_SECOND = 100;
const ENOUGH_TO_MEASURE = 50;

/** An estimate, from the pace of this run's writes so far. */
export function secondsLeft(steps: MigrationStep[], now: number): number {
  const elapsed = ({ startedAt, finishedAt }: StepRecord): number =>
    startedAt ? ((finishedAt ? Date.parse(finishedAt) : now) - Date.parse(startedAt)) / 1000 : 0;

  const working = steps.filter(({ name, done }) => done > 0 && !STEPS[name].waitSeconds);
  const handled = sum(working.map(({ done }) => done));
  const pace = handled < ENOUGH_TO_MEASURE ? 1 / ASSUMED_PER_SECOND : sum(working.map(elapsed)) / handled;
  const left = steps
    .filter(({ state }) => state !== 'done')
    .map((step) => (step.total - step.done) * pace + Math.max(0, (STEPS[step.name].waitSeconds ?? 0) - elapsed(step)));
  return Math.ceil(sum(left));
}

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
