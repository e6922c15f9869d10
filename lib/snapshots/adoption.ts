import type { Entitlement } from '../access/api';
import { accessChanges } from '../access/effects';
import type { Claim, Holder } from '../claims/claim';
import type { Effect } from '../plan/api';
import { keptUntil } from './destroyed';
import type { Placement, StoredSnapshot } from './stored';

/** Whose a stored snapshot becomes in a tenant: the control plane's that has its path there, or else that of its own name. */
export function adopterOf(stored: StoredSnapshot, tenant: Omit<Holder, 'name'>, claim: Claim | undefined): Holder {
  if (claim?.holder?.namespaceUid === tenant.namespaceUid) return claim.holder;
  return { ...tenant, name: stored.controlPlane || 'adopted' };
}

/** What adopting does. `entitled` are those with access to the holder's name in its namespace. */
export function adoptionEffects(
  stored: StoredSnapshot,
  { namespace, namespaceUid }: Holder,
  { clusterPath, isClosed, withoutCredentials }: Placement,
  entitled: Entitlement[],
): Effect[] {
  const subject = { what: 'snapshot', name: stored.id, pin: [stored.key, namespaceUid, clusterPath].join() };
  const origin = stored.isProven
    ? `It holds the Secrets of ${stored.namespace}/${stored.controlPlane}.`
    : 'Nothing proves who wrote it or whose it is, so it is checked and treated as an upload is.';
  const caution = withoutCredentials ? ' Objects that hold a credential are left out of every clone of it.' : '';
  // Snapshots need the admin level, and those on a closed path need it in the whole namespace.
  const readers = entitled.filter(({ level, only }) => level === 'admin' && !(isClosed && only));
  const note = `It joins no control plane of ${namespace}, so it is listed under Recently deleted. The file that it is copied from stays in the store.`;
  return [
    { type: 'access-gained', ...subject, who: { kind: 'Tenant', name: namespace }, note: origin + caution },
    ...accessChanges([], readers, stored.id).map((effect) => ({ ...effect, ...subject })),
    ...(isClosed ? [{ type: 'kept' as const, ...subject, at: keptUntil({}), note }] : []),
  ];
}
