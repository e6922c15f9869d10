import { NAME_LABEL } from '@/lib/kplane';
import type { CustomResourceDefinition, Secret } from '@/lib/kube/core';
import { keyOf, type KubeObject } from '@/lib/kube/object';
import { CRDS, NAMESPACES, qualifiedName, SECRETS, typeMeta, type Resource } from '@/lib/kube/resources';
import type { Backup } from '@/lib/migration/backup';
import { namespacesOf, TENANT_RESOURCES, type TenantObject } from '@/lib/migration/layout';
import type { RecordFormat } from '@/lib/state';
import { notYet } from '../cluster/jobs/retry';
import type { KubeClient, Selection } from '../kube/client';
import { isKubeError } from '../kube/errors';

export async function requireReady(client: KubeClient): Promise<void> {
  if (!(await client.isReady())) throw notYet('The API server is not ready.');
}

/** Every object of a kind, with the `kind` that a list leaves out. A kind that is not served has none. */
export async function listAll<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  selection?: Selection,
): Promise<T[]> {
  const each = (object: T): T => ({
    ...object,
    ...typeMeta(resource),
    metadata: { ...object.metadata, managedFields: undefined },
  });
  try {
    return (await client.list(resource, selection, { each })).items;
  } catch (error) {
    if (!isKubeError(error, 404)) throw error;
    // An API server that is starting denies kinds that it has. Believing that would pass their objects over.
    const crd = await readCrd(client, resource);
    const served = crd?.spec.versions.some(({ name, served }) => name === resource.version && served);
    if (served && !crd?.metadata.deletionTimestamp) throw notYet(`${qualifiedName(resource)} is not served yet.`);
    return [];
  }
}

/** The only namespaces that have to be read. It is undefined where the whole cluster has to be. */
export type Homes = string[] | undefined;

/** With more than this, one list of the whole cluster is quicker than a list of each. */
const FEW = 20;

export function fewHomes(namespaces: string[]): Homes {
  const homes = [...new Set(namespaces)];
  return homes.length <= FEW ? homes : undefined;
}

/** A change of scope concerns the whole cluster, and a move only the namespaces that it takes objects from and to. */
export function homesOf(backup: Backup): Homes {
  return backup.kind === 'move' ? fewHomes(namespacesOf(backup)) : undefined;
}

/** For a namespaced kind. */
export async function listIn<T extends KubeObject>(
  client: KubeClient,
  resource: Resource<T>,
  homes: Homes,
): Promise<T[]> {
  if (!homes) return listAll(client, resource);
  return (await Promise.all(homes.map((namespace) => listAll(client, resource, { namespace })))).flat();
}

function readCrd(client: KubeClient, resource: Resource): Promise<CustomResourceDefinition | undefined> {
  return client.get(CRDS, { name: qualifiedName(resource) });
}

export async function readCrds(client: KubeClient): Promise<CustomResourceDefinition[]> {
  const crds = await Promise.all(TENANT_RESOURCES.map((resource) => readCrd(client, resource)));
  return crds.filter((crd) => crd !== undefined);
}

export async function readTenantObjects(client: KubeClient, homes?: Homes): Promise<TenantObject[]> {
  return (await Promise.all(TENANT_RESOURCES.map((resource) => listIn(client, resource, homes)))).flat();
}

/** A run makes a few objects of its own, to learn whether the garbage collector has caught up. */
export const PROBE_FORMAT: RecordFormat = { record: 'collector-probe', version: '1' };
export const PROBE_PREFIX = 'planedeck-probe-';

export function isProbe({ metadata }: KubeObject): boolean {
  return metadata.name.startsWith(PROBE_PREFIX) && Object.values(metadata.labels ?? {}).includes(PROBE_FORMAT.record);
}

/** Those of the named kubeconfig Secrets that exist. */
export async function readKubeconfigSecrets(client: KubeClient, wanted: KubeObject[]): Promise<Secret[]> {
  const labelled = wanted.length <= FEW ? [] : await listAll(client, SECRETS, { labelSelector: NAME_LABEL });
  const found = new Map(labelled.map((secret) => [keyOf(secret.metadata), secret]));
  const secrets: Secret[] = [];
  for (const [key, ref] of new Map(wanted.map(({ metadata }) => [keyOf(metadata), metadata]))) {
    const secret = found.get(key) ?? (await client.get(SECRETS, ref));
    if (secret) secrets.push(secret);
  }
  return secrets;
}

export function readNamespaces(client: KubeClient): Promise<KubeObject[]> {
  return listAll(client, NAMESPACES, { metadataOnly: true });
}

export async function clusterIdentity(client: KubeClient): Promise<string> {
  return (await client.get(NAMESPACES, { name: 'kube-system' }))?.metadata.uid ?? '';
}
