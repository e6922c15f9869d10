import { randomUUID } from 'node:crypto';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { OwnerReference } from '@/lib/kube/object';
import { CONFIG_MAPS, CRDS, typeMeta, type Resource } from '@/lib/kube/resources';
import { idOf, resourceOf, TENANT_RESOURCES, type TenantObject } from '@/lib/migration/layout';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { recordMeta, recordSelector, STATE_NAMESPACE } from '@/lib/state';
import { listSome } from '@/lib/text';
import type { KubeClient } from '../../kube/client';
import { ignoring } from '../../kube/errors';
import { sleep, waitUntil } from '../../process/timing';
import { refusal } from '../errors';
import { isProbe, listAll, PROBE_FORMAT, PROBE_PREFIX, readCrds } from '../reads';
import type { Run } from '../run';

const REPLACED_WITHIN_MS = 5 * 60_000;

/** From here until they are recreated, the objects exist only in the backup. */
export async function swapCrds(run: Run): Promise<void> {
  const { client, journal } = run;
  const wanted = run.transition.to.crds;
  const scopes = new Map(wanted.map(({ metadata, spec }) => [metadata.name, spec.scope]));
  const outgoing = (await readCrds(client)).filter(
    ({ metadata, spec }) => (scopes.get(metadata.name) ?? spec.scope) !== spec.scope && !metadata.deletionTimestamp,
  );

  if (outgoing.length > 0) {
    await sweepProbes(client);
    await empty(run, outgoing);
    journal.swappedAt = new Date().toISOString();
    await run.save();
    await run.each(outgoing, ({ metadata: { name, uid } }) => client.delete(CRDS, { name, uid }), { counted: false });
  }
  await run.each(wanted, (crd) => install(run, crd), { counted: false });
  run.note(
    `kubectl remembers the old scope for hours, and so does the kplane CLI. Run "kubectl api-resources" against this cluster to refresh it.`,
  );
}

/** The API server would delete the objects itself, but one at a time, and whatever had become of them. */
async function empty(run: Run, crds: CustomResourceDefinition[]): Promise<void> {
  const live = await run.readConcerned();
  run.requireNoDrift(live);
  const kinds = new Set(crds.map(({ spec }) => spec.names.kind));
  const objects = live.filter(({ kind = '' }) => kinds.has(kind));
  const finalized = objects.filter(({ metadata }) => metadata.finalizers?.length);
  if (finalized.length > 0) throw refusal(`Something put a finalizer back on ${listSome(finalized.map(idOf))}.`);
  // The resourceVersion is a precondition, so what is deleted is what was just checked.
  await run.each(objects, (object) => run.client.delete(resourceOf(object), object.metadata));
}

async function install(run: Run, crd: CustomResourceDefinition): Promise<void> {
  const { client, journal } = run;
  const isServed = async (): Promise<boolean> => {
    await run.proceed();
    const live = await client.get(CRDS, crd.metadata);
    if (!live) {
      await client.create(CRDS, crd);
      journal.swappedAt = new Date().toISOString();
    }
    if (!live || live.metadata.deletionTimestamp) return false;
    const established = live.status?.conditions?.some(
      ({ type, status }) => type === 'Established' && status === 'True',
    );
    const scope = await client.scopeOf(resourceOf({ kind: crd.spec.names.kind, metadata: crd.metadata }));
    return established === true && scope === crd.spec.scope;
  };
  await waitUntil(`the CRD ${crd.metadata.name} to be replaced`, isServed, { timeoutMs: REPLACED_WITHIN_MS });
}

/** With no sign of a collector, how long after the swap it is taken to have caught up. */
const BLIND_WAIT_MS = 90_000;
const GIVE_UP_AFTER_MS = 10 * 60_000;
const REACTS_WITHIN_MS = 5_000;
const BETWEEN_PROBES_MS = 250;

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

async function sweepProbes(client: KubeClient): Promise<void> {
  for (const resource of [CONFIG_MAPS, ...TENANT_RESOURCES] as Resource[]) {
    const probes = await listAll(client, resource, { labelSelector: recordSelector(PROBE_FORMAT) });
    for (const { metadata } of probes.filter(isProbe)) {
      await client.delete(resource, { namespace: metadata.namespace, name: metadata.name });
    }
  }
}
