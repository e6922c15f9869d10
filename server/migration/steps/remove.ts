import { isManagedByPlanedeck } from '@/lib/kube/object';
import { NAMESPACES } from '@/lib/kube/resources';
import { byId, idOf, resourceOf, TENANT_RESOURCES, without, type TenantObject } from '@/lib/migration/layout';
import type { Dependent } from '@/lib/migration/survey';
import { listSome } from '@/lib/text';
import { notYet } from '../../cluster/jobs/retry';
import type { KubeClient } from '../../kube/client';
import { ignoring, isKubeError } from '../../kube/errors';
import { fewHomes, readNamespaces } from '../reads';
import type { Run } from '../run';
import { scan } from '../scan';

/** The operator puts its finalizer back within milliseconds, so it can win this race several times in a row. */
const RACE_ATTEMPTS = 50;

async function readDeparting(run: Run): Promise<TenantObject[]> {
  const { from, to } = run.transition;
  const backedUp = byId(from.objects);
  return without(await run.readConcerned(), to.objects).filter((object) => backedUp.has(idOf(object)));
}

function withoutFinalizers(client: KubeClient, object: TenantObject): Promise<TenantObject> {
  const { resourceVersion, finalizers = [] } = object.metadata;
  if (finalizers.length === 0) return Promise.resolve(object);
  return client.patch(resourceOf(object), object.metadata, { metadata: { resourceVersion, finalizers: null } });
}

/** With a finalizer, an object would outlast its CRD's deletion, and an operator would run its deletion policy. */
export async function stripFinalizers(run: Run): Promise<void> {
  const finalized = (await readDeparting(run)).filter(({ metadata }) => metadata.finalizers?.length);
  await run.each(finalized, (object) => withoutFinalizers(run.client, object));
}

/** Deletes the departing objects that did not go with a CRD, each before those that it refers to. */
export async function remove(run: Run): Promise<void> {
  const departing = await readDeparting(run);
  const backedUp = byId(run.transition.from.objects);
  for (const { kind } of TENANT_RESOURCES.toReversed()) {
    await run.each(
      departing.filter((object) => object.kind === kind),
      (object) => deleteUnfinalized(run, backedUp.get(idOf(object)) ?? object),
    );
  }
  await removeEmptyNamespaces(run);
}

/** The delete holds only for the very write that removed the finalizers, so it never meets one that was put back. */
async function deleteUnfinalized(run: Run, saved: TenantObject): Promise<void> {
  const { client } = run;
  const resource = resourceOf(saved);
  for (let attempt = 0; attempt < RACE_ATTEMPTS; attempt++) {
    await run.proceed();
    const live = await client.get(resource, saved.metadata);
    if (!live) return;
    run.requireUnedited(saved, live);
    try {
      const bare = await withoutFinalizers(client, live).catch(ignoring(404));
      return bare && (await client.delete(resource, bare.metadata));
    } catch (error) {
      if (!isKubeError(error, 409)) throw error;
    }
  }
  throw notYet(`${idOf(saved)} keeps changing, so it could not be removed.`);
}

const DELETED_WITHIN_MS = 30_000;

/** Kubernetes puts these two in every namespace. */
const isFurniture = ({ resource, metadata }: Dependent): boolean =>
  ['ServiceAccount/default', 'ConfigMap/kube-root-ca.crt'].includes(`${resource.kind}/${metadata.name}`);

/** On a rollback, removes the namespaces that the migration created, unless somebody has put anything in them. */
async function removeEmptyNamespaces(run: Run): Promise<void> {
  const created = new Set(run.transition.from.namespaces);
  if (created.size === 0) return;
  const { found, unsearched } = await scan(
    run.client,
    (candidate) => created.has(candidate.metadata.namespace ?? '') && !isFurniture(candidate),
    fewHomes([...created]),
  );
  const occupied = new Set(unsearched.length > 0 ? created : found.map(({ metadata }) => metadata.namespace ?? ''));
  if (occupied.size > 0) run.note(`These namespaces were kept, as they may be in use: ${listSome([...occupied])}.`);

  const empty = (await readNamespaces(run.client))
    .filter(isManagedByPlanedeck)
    .filter(
      ({ metadata: { name, deletionTimestamp } }) => created.has(name) && !occupied.has(name) && !deletionTimestamp,
    );
  await run.each(empty, ({ metadata: { name, uid } }) => run.client.delete(NAMESPACES, { name, uid }));

  // One that is still terminating would block the next attempt.
  const deadline = Date.now() + DELETED_WITHIN_MS;
  for (const { metadata } of empty)
    await run.waitFor(async () => !(await run.client.get(NAMESPACES, metadata)), deadline - Date.now());
}
