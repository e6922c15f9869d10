import type { Entitlement } from '../access/api';
import { accessChanges } from '../access/effects';
import { isHeldBy, type Claim, type Holder } from '../claims/claim';
import type { Effect } from '../plan/api';
import { expiryAfter } from '../schemas/lifetime';
import { keptUntil } from './destroyed';
import { askedAt, type SnapshotJournal } from './journal';
import type { StoredSnapshot } from './stored';
import { UPLOADS, uploadsPath } from './uploads';

export interface Placement {
  /** It joins the snapshots of a control plane or of a destroyed one, or else the tenant's uploads. */
  among: 'control plane' | 'destroyed' | 'uploads';
  clusterPath: string;
  holder: Holder;
  /** A copy of it leaves out every object that holds a credential. */
  withoutCredentials: boolean;
}

/** Whose a stored snapshot would be in a tenant: the control plane's that has its path there, or else that of its own name. */
export function adopterOf(stored: StoredSnapshot, tenant: Omit<Holder, 'name'>, claim: Claim | undefined): Holder {
  if (claim?.holder?.namespaceUid === tenant.namespaceUid) return claim.holder;
  return { ...tenant, name: stored.controlPlane };
}

/**
 * Where an adopted snapshot goes. Snapshots belong to whoever holds their path, so it keeps its path only where that
 * makes it `holder`'s for good. `claim` is the one on that path.
 */
export function placementOf(stored: StoredSnapshot, holder: Holder, claim: Claim | undefined): Placement {
  const { isProven, clusterPath } = stored;
  const isOwn = isProven && stored.namespace === holder.namespace;
  const kept = { clusterPath, holder, withoutCredentials: !isOwn };
  if (isProven && isHeldBy(claim, holder)) return { among: 'control plane', ...kept };
  if (isOwn && claim?.destroyed) return { among: 'destroyed', ...kept };
  return { ...kept, among: 'uploads', clusterPath: uploadsPath(holder.namespaceUid), holder: { ...holder, name: '' } };
}

/** The record of a copied snapshot in its new place. `by` is whoever adopts it, where it is to count as theirs. */
export function adoptedRecord(copy: SnapshotJournal, placement: Placement, by?: string): SnapshotJournal {
  const { among, clusterPath, holder, withoutCredentials } = placement;
  const now = new Date().toISOString();
  // An upload's days count from the start of its history, and other snapshots are sorted by that.
  const history = by ? [{ at: among === 'uploads' ? now : askedAt(copy), by, action: 'adopted' }] : copy.history;
  return {
    ...copy,
    ...(by && { purpose: 'manual', scheduledFor: undefined }),
    ...(among === 'uploads' && { purpose: 'uploaded', takenAt: copy.takenAt ?? askedAt(copy) }),
    ...(withoutCredentials && { withoutCredentials }),
    history,
    clusterPath,
    holder,
    controlPlaneUid: undefined,
    destroyedAt: among === 'destroyed' ? now : undefined,
  };
}

/** When a snapshot that is adopted now is erased again. */
export function adoptedUntil({ among }: Placement): string | undefined {
  if (among === 'control plane') return undefined;
  return among === 'destroyed' ? keptUntil({}) : expiryAfter(UPLOADS.days * 86_400, Date.now());
}

/** What adopting does. `entitled` are those with access to the placement's holder. */
export function adoptionEffects(stored: StoredSnapshot, placement: Placement, entitled: Entitlement[]): Effect[] {
  const { among, clusterPath, holder, withoutCredentials } = placement;
  const { namespace, namespaceUid } = holder;
  const subject = { what: 'snapshot', name: stored.id, pin: [stored.key, namespaceUid, clusterPath].join() };
  const origin = stored.isProven
    ? `It holds the Secrets of ${[stored.namespace, stored.controlPlane].filter(Boolean).join('/')}.`
    : 'Nothing proves who wrote it or whose it is, so it is checked as an upload is.';
  const caution = withoutCredentials ? ' Objects that hold a credential are left out of every clone of it.' : '';
  // Snapshots need the admin level, and those of no control plane need it in the whole namespace.
  const readers = entitled.filter(({ level, only }) => level === 'admin' && (among === 'control plane' || !only));
  const at = adoptedUntil(placement);
  const place = among === 'uploads' ? `among the uploads of ${namespace}` : 'under Recently deleted';
  const note = `It is listed ${place}. The file that it is copied from stays in the store.`;
  return [
    { type: 'access-gained', ...subject, who: { kind: 'Tenant', name: namespace }, note: origin + caution },
    ...accessChanges([], readers, stored.id).map((effect) => ({ ...effect, ...subject })),
    ...(at ? [{ type: 'kept' as const, ...subject, at, note }] : []),
  ];
}
