import type { Fleet } from '../../fleet/fleet';
import { guard, type Guarded } from '../../guards/guard';
import { findingCodeOf } from '../../problems/catalogue';
import { pathOf } from '../../schemas/control-plane';
import type { ControlPlane } from '../../schemas/kplane';
import type { Observation } from '../finding';

/** What the guards would have refused, had the object come through Planedeck. */
export function guardObservations(object: Guarded, fleet: Fleet, prefix = ''): Observation[] {
  const problems = guard({ action: 'inspect', object }, fleet);
  const destroys = problems.some(({ code }) => code === 'DestroyOnSharedPath');
  return problems.flatMap((problem) => {
    const code = findingCodeOf(problem.code);
    const warning = destroys && problem.field === 'clusterPath' ? ' Its deletion policy is Destroy.' : '';
    const isResolvable = code === 'ClusterPathShared' || code === 'ReservedClusterPath';
    const clusterPath = isResolvable ? pathOf(object as ControlPlane) : undefined;
    return code ? { code, message: prefix + problem.message + warning, clusterPath } : [];
  });
}
