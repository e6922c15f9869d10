import { randomUUID } from 'node:crypto';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { OwnerReference } from '@/lib/kube/object';
import { CONFIG_MAPS, typeMeta, type Resource } from '@/lib/kube/resources';
import { TENANT_RESOURCES, type TenantObject } from '@/lib/migration/layout';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { recordMeta, recordSelector, STATE_NAMESPACE } from '@/lib/state';
import type { KubeClient } from '../../kube/client';
import { ignoring } from '../../kube/errors';
import { sleep } from '../../process/timing';
import { isProbe, listAll, PROBE_FORMAT, PROBE_PREFIX, readCrds } from '../reads';
import type { Run } from '../run';

/** With no sign of a collector, how long after the swap it is taken to have caught up. */
const BLIND_WAIT_MS = 90_000;
const GIVE_UP_AFTER_MS = 10 * 60_000;
const REACTS_WITHIN_MS = 5_000;
const BETWEEN_PROBES_MS = 1_000;

const HARMLESS_SPECS: Record<string, TenantObject['spec']> = {
  [CONTROL_PLANES.kind]: { deletionPolicy: 'Retain' },
  [ENDPOINTS.kind]: { endpoint: 'https://probe.invalid' },
  [REGISTRATIONS.kind]: { controlPlaneRef: { name: `${PROBE_PREFIX}none` } },
};

/**
 * For a while after a swap the garbage collector looks owners up in their old scope, finds nothing, and deletes their
 * dependents. Until it has caught up nothing may name a new object as its owner, and no operator may run.
 */
export async function awaitCollector(run: Run): Promise<void> {
  const { swappedAt } = run.journal;
  if (!swappedAt) return;
  const deadline = Date.now() + GIVE_UP_AFTER_MS;
  let blindSince = Date.parse(swappedAt);
  for (;;) {
    await run.proceed();
    const outcome = await probe(run.client, run.transition.to.crds);
    await sweepProbes(run.client);
    if (outcome === 'current') return;
    if (outcome === 'stale') blindSince = Date.now();
    if (Date.now() - blindSince > BLIND_WAIT_MS) {
      return run.note('No garbage collector answered the probe, so the run waited 90 s from the swap instead.');
    }
    if (Date.now() > deadline)
      throw new Error('The garbage collector still uses the old scope. Restart kube-controller-manager.');
    await sleep(BETWEEN_PROBES_MS, run.signal);
  }
}

/** The same question, asked once and without waiting. */
export async function hasCollectorCaughtUp(client: KubeClient, swappedAt: string): Promise<boolean> {
  const outcome = await probe(client, await readCrds(client)).finally(() => sweepProbes(client));
  return outcome === 'current' || (outcome === 'silent' && Date.now() - Date.parse(swappedAt) > BLIND_WAIT_MS);
}

/**
 * Gives a ConfigMap a live owner of each kind and one that does not exist. A collector that has caught up prunes just
 * that one. The owners are new each time, because it remembers for good an owner that it once failed to find.
 */
async function probe(client: KubeClient, crds: CustomResourceDefinition[]): Promise<'current' | 'stale' | 'silent'> {
  const metadata = recordMeta(PROBE_FORMAT, PROBE_PREFIX + randomUUID());
  const owners: OwnerReference[] = [];
  for (const { spec } of crds) {
    const resource = TENANT_RESOURCES.find(({ kind }) => kind === spec.names.kind) as Resource<TenantObject>;
    const namespace = spec.scope === 'Namespaced' ? STATE_NAMESPACE : undefined;
    const object = { metadata: { ...metadata, namespace }, spec: HARMLESS_SPECS[resource.kind] } as TenantObject;
    // A stricter schema or an admission policy may refuse it, which leaves only the blind wait.
    const owner = await client.create(resource, object).catch(ignoring(400, 403, 422));
    if (!owner) return 'silent';
    owners.push({ ...typeMeta(resource), name: metadata.name, uid: owner.metadata.uid ?? '' });
  }
  const absent = { ...typeMeta(CONFIG_MAPS), name: `${metadata.name}-absent`, uid: randomUUID() };
  await client.create(CONFIG_MAPS, { metadata: { ...metadata, ownerReferences: [...owners, absent] } });

  for (const deadline = Date.now() + REACTS_WITHIN_MS; Date.now() < deadline; await sleep(100)) {
    const left = (await client.get(CONFIG_MAPS, metadata))?.metadata.ownerReferences ?? [];
    if (!left.some(({ uid }) => uid === absent.uid)) return left.length === owners.length ? 'current' : 'stale';
  }
  return 'silent';
}

export async function sweepProbes(client: KubeClient): Promise<void> {
  for (const resource of [CONFIG_MAPS, ...TENANT_RESOURCES] as Resource[]) {
    const probes = await listAll(client, resource, { labelSelector: recordSelector(PROBE_FORMAT) });
    for (const { metadata } of probes.filter(isProbe)) {
      await client.delete(resource, { namespace: metadata.namespace, name: metadata.name });
    }
  }
}
