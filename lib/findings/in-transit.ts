import type { Ref } from '../kube/object';
import { Network } from '../routing/network';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import type { Finding } from './finding';

/** A move holds a control plane twice for a while, under one name and on one path. */
export function isBeingMoved(ref: Ref, { fleet, migrations }: Network): boolean {
  const move = migrations.find(({ kind, isUnderWay }) => kind === 'move' && isUnderWay);
  const controlPlane = move && fleet.controlPlanes.get(ref);
  const users = controlPlane ? fleet.usersOfPath(pathOf(controlPlane)) : [];
  const isCopy = ({ metadata: { name, namespace = '' } }: ControlPlane): boolean =>
    name === ref.name && (move?.namespaces?.includes(namespace) ?? true);
  return users.length === 2 && users.every(isCopy);
}

/** Whether an unfinished migration accounts for a finding. Following its advice then would do harm. */
export function isInTransit(finding: Finding, network: Network): boolean {
  if (network.migrations.length === 0 || finding.kind === 'Deployment' || finding.kind === 'Lease') return false;
  if (finding.kind === 'Namespace' || network.scopeChange?.isUnderWay) return true;
  return finding.kind === 'ControlPlane' && isBeingMoved(finding, network);
}
