import { messageOf } from '@/lib/errors';
import { MANAGED_BY } from '@/lib/kube/object';
import { quotaKey, QUOTAS } from '@/lib/kube/quota';
import { NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { isSameData } from '@/lib/migration/compare';
import { byId, idOf, resourceOf, TENANT_RESOURCES, without, type TenantObject } from '@/lib/migration/layout';
import { wasReconciled } from '@/lib/migration/verify';
import { notYet } from '../../cluster/jobs/retry';
import { ignoring, isKubeError, retryOnConflict } from '../../kube/errors';
import { listAll, readKubeconfigSecrets, readNamespaces } from '../reads';
import type { Run } from '../run';
import { pinned } from './claims';

/** Creates the targets, and any management namespace whose Secret has to be brought back from the backup. */
export async function createNamespaces(run: Run): Promise<void> {
  const { to, managementNamespaces } = run.transition;
  const wanted = new Map(managementNamespaces.map(({ metadata }) => [metadata.name, metadata]));
  for (const name of [...to.objects, ...to.routes].map(({ metadata }) => metadata.namespace)) {
    if (name) wanted.set(name, { name, labels: MANAGED_BY });
  }

  for (const { metadata } of await readNamespaces(run.client)) {
    if (wanted.delete(metadata.name) && metadata.deletionTimestamp) {
      throw notYet(`The namespace ${metadata.name} is still being deleted.`);
    }
  }
  await run.each([...wanted.values()], (metadata) => run.client.create(NAMESPACES, { metadata }).catch(ignoring(409)));
}

/** Brings every object to its new place, with its finalizers and its status, and any kubeconfig that has gone. */
export async function recreate(run: Run): Promise<void> {
  const { client } = run;
  const { from, to, secrets } = run.transition;
  const present = await readKubeconfigSecrets(client, secrets);
  await run.each(without(secrets, present), (secret) => client.create(SECRETS, secret).catch(ignoring(409)));

  const live = byId(await run.readConcerned());
  const staying = byId(from.objects);
  const arriving = to.objects.filter((object) => !staying.has(idOf(object)) || !live.has(idOf(object)));
  await openQuotas(run, arriving, [...live.values()]);
  for (const { kind } of TENANT_RESOURCES) {
    await run.each(
      arriving.filter((object) => object.kind === kind),
      async (object) => complete(run, object, live.get(idOf(object)) ?? (await create(run, object))),
    );
  }
}

/**
 * A quota refuses a kind until its usage has been counted, and the controller takes minutes to count one that has
 * only just become namespaced. So the first count is written here. The limit holds as before.
 */
async function openQuotas({ client }: Run, arriving: TenantObject[], live: TenantObject[]): Promise<void> {
  const targets = new Set(arriving.map(({ metadata }) => metadata.namespace));
  for (const { metadata, spec, status } of await listAll(client, QUOTAS)) {
    if (!targets.has(metadata.namespace)) continue;
    const present = live.filter((object) => object.metadata.namespace === metadata.namespace);
    const counts = TENANT_RESOURCES.filter(
      (resource) => spec?.hard?.[quotaKey(resource)] && !status?.used?.[quotaKey(resource)],
    ).map((resource) => [quotaKey(resource), String(present.filter(({ kind }) => kind === resource.kind).length)]);
    if (counts.length === 0) continue;
    const patch = {
      metadata: { resourceVersion: metadata.resourceVersion },
      status: { used: Object.fromEntries(counts) },
    };
    await client.patch(QUOTAS, metadata, patch, { subresource: 'status' }).catch(ignoring(403, 409));
  }
}

async function create({ client, procedure }: Run, object: TenantObject): Promise<TenantObject> {
  try {
    return await client.create(resourceOf(object), procedure.pinsPolicy ? pinned(object) : object);
  } catch (error) {
    // Each API server, and the quota controller, learns of a new CRD in its own time. A conflict is looked at again.
    const early = isKubeError(error, 404, 405, 409) || /status unknown for quota/.test(messageOf(error));
    throw early ? notYet(`Cannot create ${idOf(object)} yet: ${messageOf(error)}`) : error;
  }
}

async function complete(run: Run, wanted: TenantObject, found: TenantObject): Promise<void> {
  const { client } = run;
  const resource = resourceOf(wanted);
  run.requireUnedited(wanted, found);

  let known: TenantObject | undefined = found;
  await retryOnConflict(async () => {
    let live = known ?? (await client.get(resource, wanted.metadata));
    known = undefined;
    if (!live) throw notYet(`${idOf(wanted)} was deleted as soon as it was created.`);

    const { resourceVersion, finalizers: held = [] } = live.metadata;
    const finalizers = [...new Set([...(wanted.metadata.finalizers ?? []), ...held])];
    if (finalizers.length > held.length) {
      live = await client.patch(resource, live.metadata, { metadata: { resourceVersion, finalizers } });
    }
    // A create drops the status. During a move the operator may write one first, and then its word stands.
    if (run.journal.kind === 'move' && wasReconciled(live)) return;
    if (isSameData(wanted.status ?? {}, live.status ?? {})) return;
    await client.update(resource, { ...live, status: wanted.status } as TenantObject, { subresource: 'status' });
  });
}
