import { claimRef, isHeldBy, readClaim } from '@/lib/claims/claim';
import { DESTROYED_FORMAT, destroyedId, destroyedIn, destroyedRef } from '@/lib/claims/destroyed';
import { isErasedOnDeletion } from '@/lib/control-planes/deletion';
import type { Fleet } from '@/lib/fleet/fleet';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { Records } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { retryOnConflict } from '../kube/errors';

export async function markUnderDestroy(client: KubeClient, record: ConfigMap, underDestroy: boolean): Promise<void> {
  if ((readClaim(record).underDestroy ?? false) === underDestroy) return;
  await client.patch(CONFIG_MAPS, record.metadata, {
    metadata: { resourceVersion: record.metadata.resourceVersion },
    data: { underDestroy: underDestroy ? 'true' : null },
  });
}

/** The leader keeps a claim's policy current, but may not have seen an edit that came just before the delete. */
export function prepareDeletion(client: KubeClient, controlPlane: ControlPlane, fleet: Fleet): Promise<void> {
  if (controlPlane.metadata.deletionTimestamp) return Promise.resolve();
  return retryOnConflict(async () => {
    const record = await client.get(CONFIG_MAPS, claimRef(pathOf(controlPlane)));
    if (record && isHeldBy(readClaim(record), fleet.claims.holderFor(controlPlane.metadata)))
      await markUnderDestroy(client, record, isErasedOnDeletion(controlPlane, fleet));
  });
}

/** If this fails, as on a full record, the path's claim stays and keeps it closed. */
export async function recordDestroyed(client: KubeClient, path: string): Promise<void> {
  // A newer release may have listed it, in a record that this one must not write.
  if (destroyedIn(await client.get(CONFIG_MAPS, destroyedRef(path))).has(path)) return;
  await new Records(client, DESTROYED_FORMAT).change(destroyedId(path), (now) => ({
    ...now,
    paths: new Set(now?.paths).add(path),
  }));
}
