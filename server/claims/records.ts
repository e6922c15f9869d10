import {
  CLAIM_FORMAT,
  claimRecord,
  creatorFields,
  destroyedClaim,
  readClaim,
  type Claim,
  type ClaimFields,
  type Holder,
} from '@/lib/claims/claim';
import { DESTROYED_FORMAT, destroyedId, destroyedIn, destroyedRef } from '@/lib/claims/destroyed';
import { EXPOSURE_FORMAT, withCauses, type ExposureCause } from '@/lib/claims/exposure';
import type { ConfigMap } from '@/lib/kube/core';
import { mergePatched } from '@/lib/kube/merge-patch';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { Records } from '../cluster/records';
import type { KubeClient } from '../kube/client';

/** The claims at the API server. Each write fails with 409 unless the claim is still as its caller saw it. */
export class ClaimRecords extends Records<ClaimFields> {
  constructor(client: KubeClient, waitsFor?: ReadonlyStore<ConfigMap>) {
    super(client, CLAIM_FORMAT, waitsFor);
  }

  /** In the form that the fleet's cache has. An unreadable one has no holder, which closes its path to all. */
  async get(path: string): Promise<ConfigMap | undefined> {
    const record = await this.fetch(path);
    return record && { metadata: record.metadata, data: record.content };
  }

  /** A path is recorded as destroyed before its claim is removed, so in this order one of the two is always found. */
  async claimOn(path: string): Promise<Claim | undefined> {
    const record = await this.get(path);
    if (record) return readClaim(record);
    return (await this.isDestroyed(path)) ? destroyedClaim(path) : undefined;
  }

  /** Gives a path to a holder, as of now. Without `stored`, the path must have no claim. */
  give(claim: Omit<Claim, 'claimedAt'> & { holder: Holder }, stored?: ConfigMap): Promise<ConfigMap> {
    const record = claimRecord({ ...claim, claimedAt: new Date().toISOString() });
    // The snapshots are required of the data, whoever holds it.
    const scheduleSources = stored?.data?.scheduleSources;
    return this.put(scheduleSources ? mergePatched(record, { data: { scheduleSources } }) : record, stored);
  }

  amend(record: ConfigMap, fields: Record<string, string | null>): Promise<void> {
    return this.replace(record, mergePatched(record.data ?? {}, fields));
  }

  /** `uid` is the control plane's, and ties a creator who has none yet to it. */
  async markSeen(record: ConfigMap, uid?: string): Promise<void> {
    const { seen, creator } = readClaim(record);
    const tied = creator && !creator.uid && uid ? { ...creator, uid } : undefined;
    if (!seen || tied) await this.amend(record, { seen: 'true', ...creatorFields(tied) });
  }

  async markUnderDestroy(record: ConfigMap, underDestroy: boolean): Promise<void> {
    if ((readClaim(record).underDestroy ?? false) !== underDestroy)
      await this.amend(record, { underDestroy: underDestroy ? 'true' : null });
  }

  /** If this fails, as on a full record, the path's claim stays and keeps it closed. */
  async recordDestroyed(path: string): Promise<void> {
    if (await this.isDestroyed(path)) return;
    const destroyed = new Records(this.client, DESTROYED_FORMAT);
    await destroyed.change(destroyedId(path), (now) => ({ ...now, paths: new Set(now?.paths).add(path) }));
  }

  /** Whether the holder's control plane is there, and on this path, right now. */
  async isInUse({ path, holder }: Claim): Promise<boolean> {
    const controlPlane =
      holder &&
      (await this.client.get(CONTROL_PLANES, { namespace: holder.namespace || undefined, name: holder.name }));
    return controlPlane !== undefined && pathOf(controlPlane) === path;
  }

  /** It is read whatever its version, since a path that a newer release has listed must stay closed too. */
  private async isDestroyed(path: string): Promise<boolean> {
    return destroyedIn(await this.client.get(CONFIG_MAPS, destroyedRef(path))).has(path);
  }
}

/** Records that a path's credentials are in other hands. The record stays until they have been rotated. */
export async function markExposed(client: KubeClient, path: string, causes: ExposureCause[]): Promise<void> {
  await new Records(client, EXPOSURE_FORMAT).change(path, (known) => withCauses(known, causes, Date.now()));
}
