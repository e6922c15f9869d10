import { z } from 'zod';
import { controlPlaneParams } from '../control-planes/requests';
import { namedObject } from '../named-object';
import { planSchema } from '../plan/api';
import { dnsLabel, namespaceParams, objectName } from '../schemas/fields';
import { PURPOSES, RESTORE_KINDS } from './journal';
import { changesShape, reportShape } from './report';
import { selectionShape } from './selection';

export const snapshotParams = namespaceParams.extend({ id: dnsLabel });
export const restoreParams = controlPlaneParams.extend({ id: dnsLabel });
export const keptSnapshotsParams = namespaceParams.extend({ clusterPath: dnsLabel });
export const snapshotsQuery = z.object({
  controlPlane: objectName.optional(),
  /** Only those that destroyed control planes left, or none of those. A later control plane of the name lists none. */
  destroyed: z.stringbool().optional(),
  /** Only the uploads, or none of them. */
  uploaded: z.stringbool().optional(),
});

export const snapshotRequest = z
  .strictObject({
    /** `clone` is removed after an hour. `last` is for just before a Destroy, and the latest three stay. */
    purpose: z.enum(['manual', 'clone', 'last']).default('manual'),
  })
  .prefault({});

export const restoreRequest = z.strictObject({
  snapshot: dnsLabel,
  /** Also removes what the snapshot lacks, among what is chosen. */
  prune: z.boolean().optional(),
  dryRun: z.boolean().optional(),
  /** Takes no snapshot first, so it needs no room in the store and cannot be undone. */
  withoutUndo: z.boolean().optional(),
  ...selectionShape,
});
export type RestoreRequest = z.infer<typeof restoreRequest>;

export const jobIdSchema = namedObject('JobId', { id: z.string() });

const jobShape = {
  id: z.string(),
  controlPlane: z.string(),
  phase: z.enum(['Running', 'Succeeded', 'Failed']),
  /** It succeeded, and nothing was skipped. */
  complete: z.boolean(),
  ...reportShape,
  user: z.string(),
  createdAt: z.string(),
  finishedAt: z.string().optional(),
  /** Unset while it waits for its turn. */
  progress: z.object({ step: z.string(), done: z.number(), total: z.number() }).optional(),
  error: z.string().optional(),
  notes: z.array(z.string()),
};
export type JobView = z.infer<z.ZodObject<typeof jobShape>>;

export const snapshotViewSchema = namedObject('Snapshot', {
  ...jobShape,
  namespace: z.string(),
  clusterPath: z.string(),
  purpose: z.enum(PURPOSES),
  bytes: z.number().optional(),
  oneMoment: z.boolean().optional(),
  /** Of an upload: when its file says that it was taken. An upload's `controlPlane` and `clusterPath` are empty. */
  takenAt: z.string().optional(),
  /** When it is erased, for an upload or one that has outlived a Destroy. */
  keptUntil: z.string().optional(),
  /** In the reply to a deletion: why the store still has its file. */
  remains: z.string().optional(),
});
export type SnapshotView = z.infer<typeof snapshotViewSchema>;

export const snapshotListSchema = namedObject('SnapshotList', {
  items: z.array(snapshotViewSchema),
  /** How to turn snapshots on, while they are off. */
  off: z.string().optional(),
  /** Why none is taken yet, by hand or on a schedule, although they are on. */
  waiting: z.string().optional(),
});
export type SnapshotList = z.infer<typeof snapshotListSchema>;

export const restoreViewSchema = namedObject('Restore', {
  ...jobShape,
  ...changesShape,
  kind: z.enum(RESTORE_KINDS),
  snapshot: z.string(),
  prune: z.boolean(),
  chosen: z.object(selectionShape),
  /** The snapshot that was taken first. Restoring the same choice from it, with `prune`, undoes this restore. */
  undo: z.string().optional(),
  withoutUndo: z.boolean().optional(),
  /** It failed and changed nothing, since the snapshot to undo it with could not be stored. `withoutUndo` goes on. */
  undoFailed: z.boolean().optional(),
  /** What it does, once it has compared. Send a preview's `plan.confirmation` with the restore, as `confirm`. */
  plan: planSchema.optional(),
  /** It failed and changed nothing, since `plan` does more than the one that was confirmed. */
  planChanged: z.boolean().optional(),
});
export type RestoreView = z.infer<typeof restoreViewSchema>;
