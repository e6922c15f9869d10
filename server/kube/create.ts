import { contains, MANAGED_BY, type KubeObject, type Ref } from '@/lib/kube/object';
import { NAMESPACES, resourcePath, SERVICE_ACCOUNTS, type Resource } from '@/lib/kube/resources';
import type { KubeClient } from './client';
import { ignoring, isKubeError } from './errors';

/** Creates an object, and first its namespace if this is the first need of it. */
export async function createWithNamespace<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  object: T,
): Promise<T> {
  try {
    return await client.create(resource, object);
  } catch (error) {
    const { namespace } = object.metadata;
    if (!namespace || !isKubeError(error, 404)) throw error;
    await client.create(NAMESPACES, { metadata: { name: namespace, labels: { ...MANAGED_BY } } }).catch(ignoring(409));
    return client.create(resource, object);
  }
}

/** Creates `wanted`, or patches `current` to match it. It writes nothing when they already agree, unless `force`. */
export async function converge<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  wanted: T,
  current: T | undefined,
  { force = false } = {},
): Promise<void> {
  if (!current) await client.create(resource, wanted);
  else if (force || !contains(current, { ...wanted, apiVersion: undefined, kind: undefined })) {
    const metadata = { ...wanted.metadata, resourceVersion: current.metadata.resourceVersion };
    await client.patch(resource, wanted.metadata, { ...wanted, metadata });
  }
}

/** A token of a ServiceAccount. */
export async function createToken(client: KubeClient, account: Ref, expirationSeconds: number): Promise<string> {
  const path = resourcePath(SERVICE_ACCOUNTS, account, 'token');
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'TokenRequest', spec: { expirationSeconds } };
  return (await client.request<{ status: { token: string } }>({ method: 'POST', path, body })).status.token;
}
