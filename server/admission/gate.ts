import type { FleetWatch } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';

/** What the webhook judges with. It is unfiltered, so a refusal says no more than the guards' own messages do. */
export interface Gate {
  service: KubeClient;
  source: FleetWatch;
  allowedOrigins: string[];
}
