import { groupBy } from '@/lib/group-by';
import type { ObjectMeta, OwnerReference } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { byId, without, type Ownership } from '@/lib/migration/layout';
import { dependentId, ownerId } from '@/lib/migration/relocate';
import { listSome } from '@/lib/text';
import type { KubeClient } from '../../kube/client';
import { ignoring, retryOnConflict } from '../../kube/errors';
import { refusal } from '../errors';
import type { Run } from '../run';
import { scanDependents } from '../scan';

/**
 * Takes the departing objects out of every ownerReference, or the collector would delete their dependents with them.
 * It searches afresh and does not go by the backup: nothing keeps others from adding dependents.
 */
export async function detach(run: Run): Promise<void> {
  const departing = without(await run.readConcerned(), run.transition.to.objects);
  const uids = new Set(departing.map(({ metadata }) => metadata.uid));
  if (uids.size === 0) return;

  const { found, unsearched } = await scanDependents(run.client, run.homes);
  if (unsearched.length > 0 && !run.journal.acknowledged.includes('UnsearchedApi')) {
    throw refusal(`Cannot search ${listSome(unsearched)} for dependents. Repair that, or acknowledge UnsearchedApi.`);
  }
  const attached = found.filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uids.has(uid)));
  await run.each(attached, ({ resource, metadata }) =>
    editOwners(run.client, resource, metadata, (owners) => owners.filter(({ uid }) => !uids.has(uid))),
  );
}

/** Points ownerReferences at the objects' new UIDs. */
export async function reattach(run: Run): Promise<void> {
  if (run.transition.to.ownerships.length === 0) return;
  const live = byId(await run.readConcerned());
  const byDependent = groupBy(run.transition.to.ownerships, dependentId);

  await run.each([...byDependent], ([id, ownerships]) => {
    const wanted = ownerships.flatMap((ownership) => {
      const uid = live.get(ownerId(ownership))?.metadata.uid;
      return uid ? { ...ownership.owner, namespace: undefined, uid } : [];
    });
    const { resource, dependent } = ownerships[0] as Ownership;
    return editOwners(run.client, resource, live.get(id)?.metadata ?? dependent, (owners) => [
      ...owners,
      ...wanted.filter(({ uid }) => !owners.some((owner) => owner.uid === uid)),
    ]);
  });
}

/** `known` saves a read where it carries a resourceVersion. A dependent that has gone needs nothing. */
async function editOwners(
  client: KubeClient,
  resource: Resource,
  known: ObjectMeta,
  edit: (owners: OwnerReference[]) => OwnerReference[],
): Promise<void> {
  let fresh = known.resourceVersion ? known : undefined;
  await retryOnConflict(async () => {
    const metadata = fresh ?? (await client.get(resource, known))?.metadata;
    fresh = undefined;
    const { resourceVersion, ownerReferences: owners = [] } = metadata ?? {};
    const ownerReferences = edit(owners);
    if (!metadata || ownerReferences.length === owners.length) return;
    await client.patch(resource, known, { metadata: { resourceVersion, ownerReferences } }).catch(ignoring(404));
  });
}
