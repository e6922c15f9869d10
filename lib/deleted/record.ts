import { z } from 'zod';
import { holderSchema } from '../claims/claim';
import { jsonBytes } from '../fit';
import { nextExpiryOf } from '../fleet/expiry';
import type { Fleet } from '../fleet/fleet';
import { portableForm } from '../import/prepare';
import { isMap } from '../json';
import { typeMeta } from '../kube/resources';
import { pathOf, policyOf } from '../schemas/control-plane';
import { CONTROL_PLANES, REGISTRATIONS } from '../schemas/kinds';
import { deletionPolicy, type ControlPlane, type Registration } from '../schemas/kplane';
import type { SnapshotJournal } from '../snapshots/journal';
import { jsonFormat, type StoredRecord } from '../state';

export const manifest = <T>(): z.ZodType<T> => z.custom<T>((value) => isMap(value) && isMap(value.metadata));

const deletionSchema = z.object({
  /** The UID of the control plane. */
  id: z.string(),
  holder: holderSchema,
  clusterPath: z.string(),
  className: z.string().optional(),
  deletionPolicy,
  deletedAt: z.iso.datetime(),
  /** Not known of a deletion that the webhook did not see. */
  deletedBy: z.string().optional(),
  /** Its expiry had passed, whoever deleted it. */
  expired: z.boolean(),
  /** Left out where they are too large. */
  manifests: z
    .object({ controlPlane: manifest<ControlPlane>(), registrations: z.array(manifest<Registration>()) })
    .optional(),
});

/** It is written just before the deletion, which may then fail. So it counts only once that UID is going or gone. */
export type DeletionRecord = z.infer<typeof deletionSchema>;

const MANIFESTS_BYTES = 64 * 1024;

export const DELETION_FORMAT: StoredRecord<DeletionRecord> = {
  ...jsonFormat({ record: 'deletion', version: '1' }, 'deletion', deletionSchema),
  fit: ({ manifests, ...rest }) =>
    manifests && jsonBytes(manifests) <= MANIFESTS_BYTES ? { ...rest, manifests } : rest,
};

/**
 * Stands in for the record of each destroyed control plane that has left snapshots but has no record, as when it was
 * deleted while Planedeck was stopped. Its snapshots could otherwise not be found.
 */
export function deletionsShownBy(snapshots: SnapshotJournal[], records: DeletionRecord[]): DeletionRecord[] {
  const recorded = new Set(records.filter((each) => each.deletionPolicy === 'Destroy').map((each) => each.clusterPath));
  const byPath = new Map(snapshots.filter((each) => each.destroyedAt).map((each) => [each.clusterPath, each]));
  return [...byPath.values()]
    .filter(({ clusterPath }) => !recorded.has(clusterPath))
    .map(({ holder, clusterPath, destroyedAt = '' }) => ({
      id: clusterPath,
      holder,
      clusterPath,
      deletionPolicy: 'Destroy',
      deletedAt: destroyedAt,
      expired: false,
    }));
}

export function deletionOf(
  controlPlane: ControlPlane,
  fleet: Fleet,
  deletedBy: string | undefined,
  now: number,
): DeletionRecord {
  const { metadata, spec } = controlPlane;
  const manifests = {
    controlPlane: portableForm({ ...typeMeta(CONTROL_PLANES), ...controlPlane }).object,
    registrations: fleet
      .registrationsOf(metadata)
      .map((each) => portableForm({ ...typeMeta(REGISTRATIONS), ...each }).object),
  };
  return {
    id: metadata.uid ?? '',
    holder: fleet.claims.holderFor(metadata),
    clusterPath: pathOf(controlPlane),
    className: spec.classRef?.name,
    deletionPolicy: policyOf(controlPlane, fleet),
    deletedAt: new Date(now).toISOString(),
    deletedBy,
    expired: (nextExpiryOf(controlPlane, fleet, now)?.at ?? Infinity) <= now,
    manifests,
  };
}
