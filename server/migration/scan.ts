import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import type { KubeObject } from '@/lib/kube/object';
import * as kinds from '@/lib/kube/resources';
import { isTenantOwner } from '@/lib/migration/layout';
import type { Dependent } from '@/lib/migration/survey';
import type { KubeClient } from '../kube/client';
import { ignoring, isKubeError } from '../kube/errors';
import { mapAtOnce } from '../process/timing';
import { FREEZE_NAME } from './freeze';
import { requireReady, type Homes } from './reads';

const LISTS_AT_ONCE = 8;
/** The garbage collector ignores these, and no other group's `events`. */
const NEVER_COLLECTED = ['events', 'events.events.k8s.io'];

interface Scan {
  found: Dependent[];
  /** The API groups and resources that would not answer. */
  unsearched: string[];
}

/**
 * Looks at the metadata of every object that the garbage collector could delete, and keeps those that match. With
 * `homes`, it looks only there and at the cluster scope.
 */
export async function scan(
  client: KubeClient,
  matches: (candidate: Dependent) => boolean,
  homes?: Homes,
): Promise<Scan> {
  const result: Scan = { found: [], unsearched: [] };
  const skipping = (subject: string) => (error: unknown) => {
    if (!isKubeError(error) || [0, 401, 429].includes(error.status)) throw error;
    if (error.status !== 404) result.unsearched.push(subject);
    return [];
  };

  // An API server that is starting leaves CRDs out of discovery without a word.
  await requireReady(client);
  const served = await mapAtOnce(LISTS_AT_ONCE, await groupVersions(client), (version) =>
    collectable(client, version).catch(skipping(version)),
  );
  // Versions come preferred first, and a later entry overwrites an earlier one.
  const preferredLast = served.flat().reverse();
  const resources = new Map(preferredLast.map((type) => [kinds.qualifiedName(type.resource), type]));
  await mapAtOnce(LISTS_AT_ONCE, [...resources], ([name, { resource, namespaced }]) => {
    const each = ({ metadata }: KubeObject): KubeObject => {
      const candidate = { resource, metadata: { ...metadata, managedFields: undefined } };
      if (matches(candidate)) result.found.push(candidate);
      return { metadata: { name: metadata.name } };
    };
    const lists = ((namespaced && homes) || [undefined]).map((namespace) =>
      client.list(resource, { namespace, metadataOnly: true }, { each }),
    );
    return Promise.all(lists).catch(skipping(name));
  });
  await requireReady(client);
  return result;
}

/** Kubernetes takes an owner in another namespace for one that has gone, so no move can harm a dependent outside `homes`. */
export function scanDependents(client: KubeClient, homes?: Homes): Promise<Scan> {
  return scan(client, ({ metadata }) => metadata.ownerReferences?.some(isTenantOwner) ?? false, homes);
}

/**
 * A text that changes with any admission webhook or policy other than the freeze, of whichever kinds the cluster
 * serves. It is undefined if one of those kinds cannot be read.
 */
export async function readAdmissionVersion(client: KubeClient): Promise<string | undefined> {
  const versions = (await groupVersions(client)).filter((each) => each.startsWith(`${VALIDATING_WEBHOOKS.group}/`));
  const read = async (): Promise<string> => {
    const resources = (await Promise.all(versions.map((version) => collectable(client, version)))).flat();
    const rules = await Promise.all(resources.map(({ resource }) => client.list(resource, { metadataOnly: true })));
    return rules
      .flatMap(({ items }) => items)
      .flatMap(({ metadata: { name, uid, resourceVersion } }) =>
        name === FREEZE_NAME ? [] : `${uid} ${resourceVersion}`,
      )
      .sort()
      .join();
  };
  return read().catch(ignoring(403, 404));
}

/** Not from the client's mapper, which leaves out an entry that it cannot read. A type missed here loses its objects. */
async function groupVersions(client: KubeClient): Promise<string[]> {
  const { groups } = await client.request<{ groups: { versions: { groupVersion: string }[] }[] }>({
    method: 'GET',
    path: '/apis',
  });
  return ['v1', ...groups.flatMap(({ versions }) => versions.map(({ groupVersion }) => groupVersion))];
}

async function collectable(
  client: KubeClient,
  groupVersion: string,
): Promise<{ resource: kinds.Resource; namespaced: boolean }[]> {
  type Listed = { name: string; kind: string; verbs: string[]; namespaced: boolean };
  const { resources = [] } = await client.request<{ resources?: Listed[] }>({
    method: 'GET',
    path: groupVersion === 'v1' ? '/api/v1' : `/apis/${groupVersion}`,
  });
  return resources
    .filter(({ verbs }) => verbs.includes('list') && verbs.includes('delete'))
    .map(({ name, kind, namespaced }) => ({ resource: kinds.resource(groupVersion, kind, name), namespaced }))
    .filter(({ resource }) => !NEVER_COLLECTED.includes(kinds.qualifiedName(resource)));
}
