import { claimRecord, claimRef, isHeldBy, readClaim, type Claim, type Holder } from '@/lib/claims/claim';
import type { ConfigMap } from '@/lib/kube/core';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { putRecord } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { CREATE_DEADLINE_MS } from './locks';

export interface TakenClaim {
  /** Records that the control plane now exists. */
  confirm(): Promise<void>;
  /** Puts the claim back as it was, after a create that is known not to have happened. */
  undo(): Promise<void>;
}

/**
 * Takes a path for a control plane that is about to be created. The API server's create is the lock, so of any
 * number of callers on any replicas one wins, and the rest get undefined. `takesOver` may allow another's retained data.
 */
export async function takeClaim(
  client: KubeClient,
  path: string,
  holder: Holder,
  { takesOver, admitting }: { takesOver?(previous: Claim): boolean; admitting?: boolean } = {},
): Promise<TakenClaim | undefined> {
  const before = await client.get(CONFIG_MAPS, claimRef(path));
  const previous = before && readClaim(before);
  if (previous && !isHeldBy(previous, holder)) {
    const retained = takesOver?.(previous) && previous.seen && !(await isInUse(client, previous));
    if (!retained) return undefined;
  }

  // The dashboard has just taken it for this very create, and will confirm or undo it.
  if (admitting && previous && Date.now() - Date.parse(previous.claimedAt) < CREATE_DEADLINE_MS)
    return { confirm: async () => undefined, undo: async () => undefined };

  // Rewritten even for the same holder, so that a release that is under way fails its precondition.
  const record = await writeClaim(client, { path, holder, seen: previous?.seen ?? false }, before).catch(ignoring(409));
  if (!record) return undefined;

  return {
    confirm: () => markSeen(client, record),
    async undo() {
      await (before ? putRecord(client, before, record) : client.delete(CONFIG_MAPS, record.metadata));
    },
  };
}

/** Gives a path to a holder, as of now. It fails with 409 unless the claim is still `stored`, or still absent. */
export function writeClaim(
  client: KubeClient,
  claim: { path: string; holder: Holder; seen: boolean },
  stored?: ConfigMap,
): Promise<ConfigMap> {
  return putRecord(client, claimRecord({ ...claim, claimedAt: new Date().toISOString() }), stored);
}

export async function markSeen(client: KubeClient, record: ConfigMap): Promise<void> {
  if (!readClaim(record).seen) await client.update(CONFIG_MAPS, { ...record, data: { ...record.data, seen: 'true' } });
}

/** Whether the holder's control plane is there, and on this path, right now. */
export async function isInUse(client: KubeClient, { path, holder }: Claim): Promise<boolean> {
  const controlPlane =
    holder && (await client.get(CONTROL_PLANES, { namespace: holder.namespace || undefined, name: holder.name }));
  return controlPlane !== undefined && pathOf(controlPlane) === path;
}
