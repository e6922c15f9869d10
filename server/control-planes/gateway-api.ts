import type { FleetView } from '@/lib/fleet/view';
import { problem, type Problem } from '@/lib/guards/problem';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Cluster } from '../cluster/cluster';

/**
 * Whether Planedeck could make the route of a control plane that takes up a class. It is not among the guards, which the
 * webhook applies too: it is about what this process can do just now, and GitOps may install Gateway API afterwards.
 */
export function gatewayApiProblems(
  cluster: Cluster,
  fleet: FleetView,
  object: ControlPlane,
  previous?: ControlPlane,
): Problem[] {
  const itsClass = fleet.classOf(object);
  if (!itsClass?.spec.gateway || cluster.hasGatewayApi) return [];
  const { name } = itsClass.metadata;
  if (name === previous?.spec.classRef?.name) return [];
  const message = `The class "${name}" uses a gateway, but Gateway API is not installed, or Planedeck may not use it.`;
  return [problem('Invalid', 'className', message)];
}
