import { creatorOf } from '../claims/claim';
import { isEditUnreported, pathOf, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { CLONE_FAILED, cloningOf, expiryOf, isProtected } from '../schemas/lifetime';
import type { FleetRow } from './api';
import type { Fleet } from './fleet';

/** Most in need of attention first, which is how they sort. */
export const STATUSES = ['failing', 'deleting', 'pending', 'ready'] as const;
export type Status = (typeof STATUSES)[number];

/** Reasons that pass without anyone's help. */
const PENDING_REASONS = ['AwaitingOperator', 'Bootstrapping', 'EndpointPending'];

export function rowOf(controlPlane: ControlPlane, fleet: Fleet): FleetRow {
  const { metadata, spec } = controlPlane;
  const { status, reason } = statusOf(controlPlane);
  const expiry = expiryOf(controlPlane);
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    ready: status !== 'deleting' && !cloningOf(controlPlane) && readyCondition(controlPlane)?.status === 'True',
    clusterPath: pathOf(controlPlane),
    managementNamespace: fleet.managementNamespaceOf(controlPlane),
    status,
    reason,
    className: spec.classRef?.name || undefined,
    labels: metadata.labels,
    createdAt: metadata.creationTimestamp ?? '',
    createdBy: creatorOf(fleet.claims, metadata, pathOf(controlPlane)),
    expiresAt: expiry === undefined ? undefined : (new Date(expiry).toJSON() ?? undefined),
    protected: isProtected(controlPlane),
  };
}

export function statusOf(controlPlane: ControlPlane): Pick<FleetRow, 'status' | 'reason'> {
  if (controlPlane.metadata.deletionTimestamp) return { status: 'deleting', reason: 'Deleting' };
  const current = isEditUnreported(controlPlane) ? undefined : readyCondition(controlPlane);
  const { status, reason = 'AwaitingOperator' } = current ?? {};
  const cloning = cloningOf(controlPlane);
  if (cloning === CLONE_FAILED) return { status: 'failing', reason: 'CloneFailed' };
  if (status === 'True' && cloning) return { status: 'pending', reason: 'Cloning' };
  if (status === 'True') return { status: 'ready', reason };
  return { status: PENDING_REASONS.includes(reason) ? 'pending' : 'failing', reason };
}
