import { z } from 'zod';
import { holderSchema } from '../claims/claim';
import { cutTexts } from '../fit';
import { jobJournalSchema, journalFormat } from '../jobs/journal';
import { planSchema } from '../plan/api';
import type { StoredRecord } from '../state';
import { changesShape, emptyReport, reportShape, type Changes } from './report';
import { selectionShape } from './selection';
import { settingsSchema } from './settings';

export const PURPOSES = ['manual', 'scheduled', 'undo', 'clone', 'last', 'uploaded'] as const;
export const RESTORE_KINDS = ['restore', 'preview', 'clone'] as const;

const contentsJournalSchema = jobJournalSchema.extend({
  ...reportShape,
  clusterPath: z.string(),
  /** Who held the path's claim. The leader keeps a snapshot's current, since the claim goes with a Destroy. */
  holder: holderSchema,
  /** The UID of the control plane that the job was asked for. A clone's is not known beforehand. */
  controlPlaneUid: z.string().optional(),
  finishedAt: z.string().optional(),
  /** Somebody has asked for it to stop. The leader then ends it, and never takes it up again. */
  cancelled: z.boolean().optional(),
});

/** Once the job has ended, its journal is the record of the snapshot. */
export const snapshotJournalSchema = contentsJournalSchema.extend({
  purpose: z.enum(PURPOSES),
  file: z.object({ sha256: z.string(), bytes: z.number(), recipient: z.string() }).optional(),
  /** It was taken for another tenant, so a copy of it leaves out every object that holds a credential. */
  withoutCredentials: z.boolean().optional(),
  /** Every type was read at one resourceVersion. */
  oneMoment: z.boolean().optional(),
  /** The sources of the schedules that it was taken for. Without this, a scheduled one is of the control plane's own. */
  scheduledFor: z.array(z.string()).optional(),
  /** The UID of the organisation's namespace at the time. The snapshot counts against it once its own namespace has gone. */
  organisationUid: z.string().optional(),
  /** For a snapshot that came from a file: when the file says that it was taken. */
  takenAt: z.string().optional(),
  /** When the leader first saw that its path had been destroyed. */
  destroyedAt: z.string().optional(),
  /** The installation that wrote its file, and that alone may delete it. */
  installation: z.string().optional(),
  /** The key of its file, where that is a copy of one that was found in the store. */
  storedAs: z.string().optional(),
  settings: settingsSchema.optional(),
});

const restoreJournalSchema = contentsJournalSchema.extend({
  ...changesShape,
  kind: z.enum(RESTORE_KINDS),
  snapshot: z.string(),
  prune: z.boolean(),
  chosen: z.object(selectionShape),
  /** The id of the snapshot that is taken first. */
  undo: z.string().optional(),
  /** It was asked not to take that snapshot, so it cannot be undone. */
  withoutUndo: z.boolean().optional(),
  /** It failed and changed nothing, since that snapshot could not be stored. */
  undoFailed: z.boolean().optional(),
  /** It fills a control plane that was lost with its management cluster, and so first looks for live data there. */
  recovery: z
    .object({
      takenAt: z.string(),
      savedAt: z.string(),
      wasUnfilled: z.boolean().optional(),
      hasSurvived: z.boolean().optional(),
    })
    .optional(),
  /** The confirmation of the plan that the user was shown. */
  confirm: z.string().optional(),
  plan: planSchema.optional(),
  /** It was refused, since `plan` does more than the one that was confirmed. */
  planChanged: z.boolean().optional(),
  /** The moment of the control plane that the plan was made from, once the restore may go ahead. */
  checked: z.object({ resourceVersion: z.string(), at: z.string() }).optional(),
});

export type ContentsJournal = z.infer<typeof contentsJournalSchema>;
export type SnapshotJournal = z.infer<typeof snapshotJournalSchema>;
export type RestoreJournal = z.infer<typeof restoreJournalSchema>;

/** A report quotes the names of a tenant's objects, and some kinds put no limit on those. */
function fit<J extends ContentsJournal>(journal: J): J {
  const { skipped, leftOut, changes } = journal as J & Partial<Changes>;
  return { ...journal, ...cutTexts({ skipped, leftOut, changes }) };
}

export const SNAPSHOT_FORMAT: StoredRecord<SnapshotJournal> = {
  ...journalFormat({ record: 'snapshot', version: '1' }, snapshotJournalSchema),
  fit,
};
export const RESTORE_FORMAT: StoredRecord<RestoreJournal> = {
  ...journalFormat({ record: 'restore', version: '1' }, restoreJournalSchema),
  fit,
};

export const isSnapshot = (journal: ContentsJournal): journal is SnapshotJournal => 'purpose' in journal;
export const isRestore = (journal: ContentsJournal): journal is RestoreJournal => 'snapshot' in journal;

export const formatOf = (journal: ContentsJournal): StoredRecord<ContentsJournal> =>
  isSnapshot(journal) ? SNAPSHOT_FORMAT : RESTORE_FORMAT;

/** An Interrupted job is waiting for the next leader. */
export function phaseOf({ phase }: ContentsJournal): 'Running' | 'Succeeded' | 'Failed' {
  return phase === 'Running' || phase === 'Interrupted' ? 'Running' : phase === 'Succeeded' ? phase : 'Failed';
}

export const isComplete = (journal: ContentsJournal): boolean =>
  journal.phase === 'Succeeded' && journal.skippedCount === 0;

export const askedAt = ({ history }: ContentsJournal): string => history[0]?.at ?? '';

/** Such as `20300131-180000-5f2c9a`, in UTC. */
export function newJobId(): string {
  const time = new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  return `${time}-${crypto.randomUUID().slice(0, 6)}`;
}

export function newJournal(
  place: Pick<ContentsJournal, 'clusterPath' | 'holder' | 'controlPlaneUid'>,
  username: string,
): ContentsJournal {
  const { clusterPath, holder, controlPlaneUid } = place;
  const history = [{ at: new Date().toISOString(), by: username, action: 'asked' }];
  const start = { phase: 'Running', direction: 'forward', standing: 'before' } as const;
  return {
    id: newJobId(),
    ...start,
    steps: [],
    history,
    notes: [],
    ...emptyReport(),
    clusterPath,
    holder,
    controlPlaneUid,
  };
}
