import { z } from 'zod';
import type { ConfigMap } from '../kube/core';
import type { Ref } from '../kube/object';
import { CONFIG_MAPS, typeMeta } from '../kube/resources';
import { memoize } from '../memoize';
import { buildRecord, hasFormat, STATE_NAMESPACE, type StoredRecord } from '../state';

/** The namespace counts by UID, so that whoever next makes one of the same name does not inherit the data. */
export interface Holder {
  /** Both are empty for a cluster-scoped control plane. */
  namespace: string;
  namespaceUid: string;
  name: string;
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
  /** The path is on the record of destroyed ones, which outranks whatever claim is left. */
  destroyed?: true;
}

const NAME_PREFIX = 'claim-';
const text = z.string().default('');

export const CLAIM_FORMAT: StoredRecord<Omit<Claim, 'path'>> = {
  record: 'claim',
  version: '1',
  schema: z
    .object({ namespace: text, namespaceUid: text, name: text, seen: text, claimedAt: text, underDestroy: text })
    .transform(({ namespace, namespaceUid, name, seen, claimedAt, underDestroy }) => ({
      holder: name ? { namespace, namespaceUid, name } : undefined,
      seen: seen !== 'false',
      claimedAt,
      ...(underDestroy === 'true' && { underDestroy: true }),
    })),
  encode: ({ holder, seen, claimedAt }) => ({ ...holder, seen: String(seen), claimedAt }),
};

export function claimRef(path: string): Ref {
  return { namespace: STATE_NAMESPACE, name: NAME_PREFIX + path };
}

export function claimRecord(claim: Claim & { holder: Holder }): ConfigMap {
  return { ...typeMeta(CONFIG_MAPS), ...buildRecord(CLAIM_FORMAT, claimRef(claim.path).name, claim) };
}

export function destroyedClaim(path: string): Claim {
  return { path, holder: undefined, seen: true, claimedAt: '', destroyed: true };
}

/** Every guard and every row reads claims, so each cached record is parsed once. */
export const readClaim = memoize((record: ConfigMap): Readonly<Claim> => {
  const claim = {
    path: record.metadata.name.slice(NAME_PREFIX.length),
    ...CLAIM_FORMAT.schema.parse(record.data ?? {}),
  };
  return claim.holder && hasFormat(record.metadata, CLAIM_FORMAT) ? claim : { ...claim, holder: undefined, seen: true };
});

export function holderKey({ namespace, namespaceUid, name }: Holder): string {
  return `${namespace}/${namespaceUid}/${name}`;
}

export function isHeldBy(claim: Claim | undefined, holder: Holder): boolean {
  return claim?.holder !== undefined && holderKey(claim.holder) === holderKey(holder);
}

/** What the guards need to know of claims. */
export interface Claims {
  of(path: string): Claim | undefined;
  heldBy(holder: Holder): Claim[];
  holderFor(controlPlane: Ref): Holder;
}
