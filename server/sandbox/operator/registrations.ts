import { writtenUrl } from '@/lib/endpoints/urls';
import type { SecretReference } from '@/lib/schemas/common';
import { REGISTRATIONS } from '@/lib/schemas/kinds';
import type { Registration } from '@/lib/schemas/kplane';
import { notReady, writeStatus, type OperatorCache, type OperatorContext, type Readiness } from './context';

export async function reconcileRegistration(
  { client, cache }: OperatorContext,
  registration: Registration,
): Promise<void> {
  const { endpoint, secret, ...readiness } = resolve(registration, cache);
  const fields = { ready: readiness.ready, resolvedEndpoint: endpoint, resolvedKubeconfigSecretRef: secret };
  await writeStatus(client, REGISTRATIONS, registration, readiness, fields);
}

function resolve(
  registration: Registration,
  cache: OperatorCache,
): Readiness & { endpoint?: string; secret?: SecretReference } {
  const { metadata, spec } = registration;
  const { name } = spec.controlPlaneRef;
  if (!name) return notReady('ControlPlaneRefMissing', 'spec.controlPlaneRef.name is empty.');
  const controlPlane = cache.controlPlanes.get({ namespace: metadata.namespace, name });
  if (!controlPlane) return notReady('ControlPlaneNotFound', `There is no control plane named "${name}".`);

  const source = cache.endpointOf(spec.endpointRef ? registration : controlPlane);
  const written = source && writtenUrl(source, 'external')?.written;
  const endpoint = spec.endpointRef ? written : (controlPlane.status?.endpoint ?? written);
  if (!endpoint) return notReady('EndpointPending', 'Waiting for an endpoint.');

  const secret = spec.kubeconfigSecretRef ?? controlPlane.status?.kubeconfigSecretRef;
  if (!secret?.name) return { ...notReady('KubeconfigPending', 'Waiting for a kubeconfig.'), endpoint };
  return { ready: true, reason: 'Resolved', message: 'The endpoint and kubeconfig are resolved.', endpoint, secret };
}
