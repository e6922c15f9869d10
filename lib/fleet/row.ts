import { creatorOf } from '../claims/claim';
import { pathOf, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { cloningOf, isProtected } from '../schemas/lifetime';
import type { FleetRow } from './api';
import { nextExpiryOf } from './expiry';
import { statusOf } from './status';
import type { FleetView } from './view';

export function rowOf(controlPlane: ControlPlane, fleet: FleetView): FleetRow {
  const { metadata, spec } = controlPlane;
  const hold = fleet.addonHoldOf(controlPlane);
  const { status, reason } = statusOf(controlPlane, hold);
  const expiry = nextExpiryOf(controlPlane, fleet);
  const freeze = fleet.freezeOf(controlPlane);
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
    expiresAt: expiry && (new Date(expiry.at).toJSON() ?? undefined),
    expiresIfIdleFor: expiry?.maxIdle,
    protected: isProtected(controlPlane),
    frozen: freeze !== undefined,
    freeze,
    lastSnapshotAt: fleet.snapshotStandingOf(controlPlane)?.lastCompleteAt,
  };
}
