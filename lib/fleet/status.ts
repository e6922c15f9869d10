import { isEditUnreported, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { CLONE_FAILED, cloningOf } from '../schemas/lifetime';

/** Most in need of attention first, which is how they sort. */
export const STATUSES = ['failing', 'deleting', 'pending', 'ready'] as const;
export type Status = (typeof STATUSES)[number];

/** Reasons that pass without anyone's help. */
const PENDING_REASONS = ['AwaitingOperator', 'Bootstrapping', 'EndpointPending'];

/** Why a new control plane that the operator has set up does not count as Ready yet. */
export type AddonHold = 'ApplyingAddons' | 'AddonFailed';

export function statusOf(controlPlane: ControlPlane, hold?: AddonHold): { status: Status; reason: string } {
  if (controlPlane.metadata.deletionTimestamp) return { status: 'deleting', reason: 'Deleting' };
  const current = isEditUnreported(controlPlane) ? undefined : readyCondition(controlPlane);
  const { status, reason = 'AwaitingOperator' } = current ?? {};
  const cloning = cloningOf(controlPlane);
  if (cloning === CLONE_FAILED) return { status: 'failing', reason: 'CloneFailed' };
  if (status === 'True' && cloning) return { status: 'pending', reason: 'Cloning' };
  if (status === 'True' && hold) return { status: hold === 'AddonFailed' ? 'failing' : 'pending', reason: hold };
  if (status === 'True') return { status: 'ready', reason };
  return { status: PENDING_REASONS.includes(reason) ? 'pending' : 'failing', reason };
}

export interface SnapshotStanding {
  /** When the latest complete snapshot was asked for, whatever its purpose. */
  lastCompleteAt?: string;
  /** What went wrong with the latest scheduled snapshot, unless there is a complete one from after it. */
  trouble?: 'failed' | 'partial' | 'cancelled' | 'no-room';
}

/** Whether snapshots can be taken at all. It is `unknown` to `planedeck audit`, which does not watch them. */
export type SnapshotStoreState = 'on' | 'off' | 'keyless' | 'unknown';
