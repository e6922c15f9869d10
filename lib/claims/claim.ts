import { z } from 'zod';
import type { ConfigMap } from '../kube/core';
import { isSameRef, type ObjectMeta, type Ref } from '../kube/object';
import { CONFIG_MAPS, typeMeta } from '../kube/resources';
import { memoize } from '../memoize';
import { buildRecord, hasFormat, STATE_NAMESPACE, type StoredRecord } from '../state';

/** The namespace counts by UID, so that whoever next makes one of the same name does not inherit the data. */
export const holderSchema = z.object({
  /** Both are empty for a cluster-scoped control plane. */
  namespace: z.string(),
  namespaceUid: z.string(),
  name: z.string(),
});
export type Holder = z.infer<typeof holderSchema>;

/** Who created the control plane that has this UID. Without one it is whichever holds the claim, until that is noted. */
export interface Creator {
  user: string;
  uid?: string;
}

export interface Claim {
  path: string;
  /** Undefined for a destroyed path, and when this release cannot read the record. The path is then closed to all. */
  holder: Holder | undefined;
  /** Whether the control plane has ever been seen to exist, and so may have left data. */
  seen: boolean;
  claimedAt: string;
  /** When last seen, the holder would have had its data erased on deletion. So its name does not come back here. */
  underDestroy?: boolean;
  /** An admin has said that the namespace which now has the holder's name is another's, so a relink leaves it out. */
  keptApart?: true;
  creator?: Creator;
  /** The classes and blueprints that have required snapshots of this data, which they do even after it has left them. */
  scheduleSources?: string[];
  /** The path is on the record of destroyed ones, which outranks whatever claim is left. */
  destroyed?: true;
}

const NAME_PREFIX = 'claim-';

/** `readClaim` gives the fields their meaning. Those that a later release adds are kept when a claim is amended. */
export type ClaimFields = Record<string, string>;

export const CLAIM_FORMAT: StoredRecord<ClaimFields> = {
  record: 'claim',
  version: '1',
  schema: z.record(z.string(), z.string()),
  encode: (fields) => fields,
};

export function claimRef(path: string): Ref {
  return { namespace: STATE_NAMESPACE, name: NAME_PREFIX + path };
}

export function claimRecord({ path, holder, seen, claimedAt, creator }: Claim & { holder: Holder }): ConfigMap {
  const fields = { ...holder, seen: String(seen), claimedAt, ...creatorFields(creator) };
  return { ...typeMeta(CONFIG_MAPS), ...buildRecord(CLAIM_FORMAT, claimRef(path).name, fields) };
}

export function creatorFields(creator: Creator | undefined): ClaimFields {
  return { ...(creator && { createdBy: creator.user }), ...(creator?.uid && { createdUid: creator.uid }) };
}

/** From the claim, which no tenant can write. Undefined for one that came past both the dashboard and the webhook. */
export function creatorOf(claims: Claims, metadata: ObjectMeta, path: string): string | undefined {
  const claim = claims.of(path);
  const { user, uid = metadata.uid } = claim?.creator ?? {};
  return uid === metadata.uid && isHeldBy(claim, claims.holderFor(metadata)) ? user : undefined;
}

export function destroyedClaim(path: string): Claim {
  return { path, holder: undefined, seen: true, claimedAt: '', destroyed: true };
}

/** Every guard and every row reads claims, so each cached record is parsed once. */
export const readClaim = memoize(({ metadata, data = {} }: ConfigMap): Readonly<Claim> => {
  const { namespace = '', namespaceUid = '', name, seen, claimedAt = '', underDestroy, keptApart } = data;
  const holder = hasFormat(metadata, CLAIM_FORMAT) && name ? { namespace, namespaceUid, name } : undefined;
  const claim = { path: metadata.name.slice(NAME_PREFIX.length), holder, seen: !holder || seen !== 'false', claimedAt };
  return {
    ...claim,
    ...(data.createdBy && { creator: { user: data.createdBy, uid: data.createdUid } }),
    ...(data.scheduleSources && { scheduleSources: data.scheduleSources.split(' ') }),
    ...(underDestroy === 'true' && { underDestroy: true }),
    ...(keptApart === 'true' && { keptApart: true }),
  };
});

export function holderKey({ namespace, namespaceUid, name }: Holder): string {
  return `${namespace}/${namespaceUid}/${name}`;
}

export function isHeldBy(claim: Claim | undefined, holder: Holder): boolean {
  return claim?.holder?.namespaceUid === holder.namespaceUid && isSameRef(claim.holder, holder);
}

/** What the guards need to know of claims. */
export interface Claims {
  of(path: string): Claim | undefined;
  heldBy(holder: Holder): Claim[];
  holderFor(controlPlane: Ref): Holder;
}

/** Whether the claim on a path is this control plane's. */
export function holdsPath(claims: Claims, controlPlane: Ref, path: string): boolean {
  return isHeldBy(claims.of(path), claims.holderFor(controlPlane));
}

export const RELINK_ADVICE = 'A platform admin can fix that on the Status page, or with "planedeck relink".';

/** The claim is this control plane's in all but its namespace's UID, as after a restore. */
export function isFromEarlierNamespace(claim: Claim | undefined, holder: Holder): boolean {
  return Boolean(claim?.holder && !claim.keptApart && isSameRef(claim.holder, holder) && !isHeldBy(claim, holder));
}
