import { Store } from '@/lib/kube/store';
import type { Naming } from '@/lib/names/api';
import type { NamingProfile } from '@/lib/schemas/enums';
import type { ControlPlane, ControlPlaneClass, Endpoint, Registration } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';
import type { VirtualClusters } from '../virtual-clusters';

export const OPERATOR_PROFILE: NamingProfile = 'qualified';

export interface OperatorParts {
  client: KubeClient;
  clusters: VirtualClusters;
  router: { url: string; caBase64: string };
  /** Where most failures go, and nowhere else. */
  logFile: string;
}

/** Like a real operator it shares no cache with the dashboard, so the two can disagree. */
export class OperatorCache {
  readonly controlPlanes = new Store<ControlPlane>();
  readonly endpoints = new Store<Endpoint>();
  readonly registrations = new Store<Registration>();
  readonly classes = new Store<ControlPlaneClass>();

  endpointOf({ metadata, spec }: ControlPlane | Registration): Endpoint | undefined {
    return spec.endpointRef && this.endpoints.get({ namespace: metadata.namespace, name: spec.endpointRef.name });
  }
}

export interface OperatorContext extends OperatorParts {
  cache: OperatorCache;
  naming: Naming;
}
