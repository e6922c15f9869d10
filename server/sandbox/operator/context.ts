import type { Secret } from '@/lib/kube/core';
import type { Store } from '@/lib/kube/store';
import type { FleetWatch } from '../../cache/fleet-watch';
import type { KubeClient } from '../../kube/client';
import type { VirtualClusters } from '../virtual-clusters';

export interface OperatorContext {
  client: KubeClient;
  source: FleetWatch;
  /** The kubeconfig Secrets. */
  secrets: Store<Secret>;
  clusters: VirtualClusters;
  router: { url: string; caBase64: string };
}
