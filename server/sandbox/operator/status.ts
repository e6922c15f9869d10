import { readyCondition } from '@/lib/schemas/control-plane';
import { contains } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import type { Condition } from '@/lib/schemas/common';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';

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
