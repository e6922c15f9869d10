import { servedPath } from '@/lib/endpoints/urls';
import { DEFAULT_PREFIX, NAME_LABEL, OPERATOR_FINALIZER } from '@/lib/kplane';
import type { ObjectMeta } from '@/lib/kube/object';
import { NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { kubeconfigSecret, managementNamespace } from '@/lib/names/operator';
import { ownerReferenceTo, pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '@/server/kube/client';
import { writeKubeconfig } from '@/server/kube/kubeconfig-file';

export const TOKEN_EXPIRY = '2031-01-01T00:00:00.000Z';

export function readyStatus(fields = {}) {
  const ready = { type: 'Ready', status: 'True' as const, reason: 'Reconciled', message: '', observedGeneration: 1 };
  return { conditions: [{ ...ready, lastTransitionTime: '2026-01-01T00:00:00Z' }], observedGeneration: 1, ...fields };
}

/** A Ready control plane as kplane's cluster-scoped operator leaves it, with its finalizer and its owned Secret. */
export async function addLegacyControlPlane(admin: KubeClient, metadata: ObjectMeta, spec: ControlPlane['spec']) {
  const { name } = metadata;
  const finalizers = [OPERATOR_FINALIZER, ...(metadata.finalizers ?? [])];
  const created = await admin.create(CONTROL_PLANES, { metadata: { ...metadata, finalizers }, spec });
  const namespace = managementNamespace({ name }, { profile: 'cluster', prefix: DEFAULT_PREFIX }).value;
  const secret = { namespace, name: kubeconfigSecret(name).value };
  const endpoint = `https://shared.example.com${servedPath(pathOf(created))}`;
  const token = `e30.${btoa(JSON.stringify({ exp: Date.parse(TOKEN_EXPIRY) / 1000 }))}.${crypto.randomUUID()}`;
  const file = btoa(writeKubeconfig({ cluster: { server: endpoint }, user: { token } }, 'controlplane', 'admin'));

  const labels = { [NAME_LABEL]: name };
  await admin.create(NAMESPACES, { metadata: { name: namespace, labels } });
  await admin.create(SECRETS, {
    metadata: { ...secret, labels, ownerReferences: [ownerReferenceTo(created)] },
    data: { kubeconfig: file, 'kubeconfig-external': file },
  });
  const status = readyStatus({ endpoint, kubeconfigSecretRef: secret });
  return admin.update(CONTROL_PLANES, { ...created, status }, { subresource: 'status' });
}
