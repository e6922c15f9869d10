import { contains } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { Store } from '@/lib/kube/store';
import type { Naming } from '@/lib/names/api';
import type { Condition } from '@/lib/schemas/common';
import { readyCondition } from '@/lib/schemas/control-plane';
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

export interface Readiness {
  ready: boolean;
  reason: string;
  message: string;
}

export const notReady = (reason: string, message: string): Readiness => ({ ready: false, reason, message });

/** Sets the Ready condition and the given fields, where undefined clears one. It writes nothing if nothing differs. */
export async function writeStatus<T extends ControlPlane | Registration>(
  client: KubeClient,
  resource: Resource<T>,
  object: T,
  { ready, reason, message }: Readiness,
  fields: Record<string, unknown>,
): Promise<void> {
  const { metadata } = object;
  const before = readyCondition(object);
  const state = ready ? 'True' : 'False';
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const condition: Condition = {
    type: 'Ready',
    status: state,
    reason,
    message,
    observedGeneration: metadata.generation,
    lastTransitionTime: before?.status === state ? before.lastTransitionTime : now,
  };
  const conditions = [...(object.status?.conditions ?? []).filter((other) => other !== before), condition];
  const status = { ...object.status, ...fields, conditions, observedGeneration: metadata.generation };
  if (contains(object.status, status) && contains(status, object.status)) return;
  await client.update(resource, { ...object, status }, { subresource: 'status' });
}
