import { creatorOf } from '../claims/claim';
import { pathOf, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { cloningOf, expiryOf, isProtected } from '../schemas/lifetime';
import type { FleetRow } from './api';
import { statusOf } from './status';
import type { FleetView } from './view';

export function rowOf(controlPlane: ControlPlane, fleet: FleetView): FleetRow {
  const { metadata, spec } = controlPlane;
  const hold = fleet.addonHoldOf(controlPlane);
  const { status, reason } = statusOf(controlPlane, hold);
  const expiry = expiryOf(controlPlane);
  return {
    namespace: metadata.namespace ?? '',
    name: metadata.name,
    ready:
      status !== 'deleting' && !hold && !cloningOf(controlPlane) && readyCondition(controlPlane)?.status === 'True',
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
    lastSnapshotAt: fleet.snapshotStandingOf(controlPlane)?.lastCompleteAt,
  };
}
