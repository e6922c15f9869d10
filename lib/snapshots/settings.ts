import { z } from 'zod';
import { jsonBytes } from '../fit';
import type { Fleet } from '../fleet/fleet';
import { namedObject } from '../named-object';
import { policyOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';

const MOST_BYTES = 8 * 1024;

/** The settings of a snapshot's control plane. */
export const settingsSchema = namedObject('SnapshotSettings', {
  className: z.string().optional(),
  /** Its own, or else its class's. */
  deletionPolicy: z.string(),
  /** These three are left out where they would take more than 8 KiB. The annotations are only Planedeck's own. */
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
  spec: z.record(z.string(), z.unknown()).optional(),
});
export type Settings = z.infer<typeof settingsSchema>;

export function settingsOf(controlPlane: ControlPlane, fleet: Pick<Fleet, 'classOf'>): Settings {
  const { metadata, spec } = controlPlane;
  const own = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith('planedeck.dev/'));
  const least = { className: spec.classRef?.name, deletionPolicy: policyOf(controlPlane, fleet) };
  const whole = { ...least, labels: metadata.labels, annotations: Object.fromEntries(own), spec };
  return jsonBytes(whole) > MOST_BYTES ? least : whole;
}
