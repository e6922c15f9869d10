import type { Fleet } from '../../fleet/fleet';
import { guard, type Guarded } from '../../guards/guard';
import type { Problem } from '../../guards/problem';
import type { FindingCode } from '../../problems/catalogue';
import type { Observation } from '../finding';

const CODE_OF: Partial<Record<Problem['code'], FindingCode>> = {
  ClusterPathShared: 'ClusterPathShared',
  ClusterPathClaimed: 'ClusterPathShared',
  ClusterPathDestroyed: 'ClusterPathDestroyed',
  ReservedClusterPath: 'ReservedClusterPath',
  EndpointPathMismatch: 'EndpointPathMismatch',
  ManagementNamespaceShared: 'ManagementNamespaceShared',
  HostnameShared: 'HostnameShared',
  InvalidEndpointUrl: 'EndpointHostUnknown',
  CrossNamespaceSecretRef: 'CrossNamespaceSecretRef',
  InvalidName: 'InvalidGeneratedName',
  InvalidGeneratedName: 'InvalidGeneratedName',
  HostnameTemplateUnusable: 'InvalidGeneratedName',
  ClassNotFound: 'ClassNotFound',
};

/** What the guards would have refused, had the object come through Planedeck. */
export function guardObservations(object: Guarded, fleet: Fleet, prefix = ''): Observation[] {
  const problems = guard({ action: 'inspect', object }, fleet.claims, fleet);
  const destroys = problems.some(({ code }) => code === 'DestroyOnSharedPath');
  return problems.flatMap((problem) => {
    const code = CODE_OF[problem.code];
    const warning = destroys && problem.field === 'clusterPath' ? ' Its deletion policy is Destroy.' : '';
    return code ? { code, message: prefix + problem.message + warning } : [];
  });
}
