import { z } from 'zod';
import { AppError } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import type { Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { adoptedUntil, adopterOf, adoptionEffects } from '@/lib/snapshots/adoption';
import type { Adoption, StoredList, storedQuery } from '@/lib/snapshots/stored-api';
import { snapshotView } from '@/lib/snapshots/views';
import { STATE_NAMESPACE } from '@/lib/state';
import { wordsOf } from '@/lib/text';
import type { Context } from '../cluster/cluster';
import { SNAPSHOTS_OFF } from './snapshots';

const MOST_FAULTS_LISTED = 100;

export async function listStoredSnapshots(
  { cluster, actor }: Context,
  { namespace, q = '', offset = 0, limit = Infinity }: z.infer<typeof storedQuery>,
): Promise<StoredList> {
  const { services } = await cluster.openAsAdmin(actor);
  if (!services.snapshots.isOn) return { items: [], total: 0, unreadable: [], unreadableCount: 0, off: SNAPSHOTS_OFF };
  const { snapshots, unreadable } = await services.storedSnapshots.contents();
  const words = wordsOf(q);
  const matching = snapshots.filter(
    (each) =>
      (namespace ?? each.namespace) === each.namespace &&
      words.every((word) => `${each.id} ${each.namespace}/${each.controlPlane} ${each.clusterPath}`.includes(word)),
  );
  return {
    items: matching.slice(offset, offset + limit),
    total: matching.length,
    unreadable: unreadable.slice(0, MOST_FAULTS_LISTED),
    unreadableCount: unreadable.length,
  };
}

export async function adoptStoredSnapshot(
  { cluster, actor }: Context,
  { id }: { id: string },
  { namespace }: { namespace: string },
  query: PlanQuery = {},
): Promise<Planned<Adoption>> {
  const { services, fleet, read } = await cluster.openAsAdmin(actor, { write: true });
  const { snapshots, storedSnapshots } = services;
  snapshots.requireOn();
  const { uid: namespaceUid, deletionTimestamp } = (await read(NAMESPACES, { name: namespace }))?.metadata ?? {};
  if (!namespaceUid || deletionTimestamp || namespace === STATE_NAMESPACE)
    throw new AppError('NotFound', `There is no tenant ${namespace}. Create it first.`, { field: 'namespace' });
  const earlier = await storedSnapshots.adopted(id, { namespaceUid });
  if (earlier) {
    const { controlPlane, keptUntil } = snapshotView(earlier, earlier.holder, fleet);
    return { id, namespace, controlPlane, keptUntil, plan: planOf([]) };
  }

  const stored = (await storedSnapshots.list()).find((each) => each.id === id);
  if (!stored)
    throw new AppError(
      'NotFound',
      `The store has no snapshot ${id} that Planedeck can read. "planedeck stored-snapshots" lists those that it has, and the files that it cannot use.`,
    );
  const holder = adopterOf(stored, { namespace, namespaceUid }, fleet.claims.of(stored.clusterPath));
  const placement = await storedSnapshots.placementOf(stored, holder);
  storedSnapshots.requireRoom(stored, placement);
  const entitled = await services.entitlements.into(placement.holder, false);
  const plan = confirmPlan(adoptionEffects(stored, placement, entitled), query);
  const controlPlane = placement.holder.name;
  if (!query.dryRun) {
    await storedSnapshots.adopt(stored, holder, actor.identity.username, placement);
    // The tenant reads its own activity, so only the platform's says where the snapshot came from.
    actor.record(
      { namespace, controlPlane: controlPlane || undefined, action: `adopted the snapshot ${id} from the store` },
      { action: `gave ${namespace} the stored snapshot ${id} of the cluster path ${stored.clusterPath}` },
    );
  }
  return { id, namespace, controlPlane, keptUntil: adoptedUntil(placement), plan };
}
