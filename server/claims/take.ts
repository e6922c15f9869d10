import {
  claimRecord,
  claimRef,
  creatorFields,
  isHeldBy,
  readClaim,
  type Claim,
  type Creator,
  type Holder,
} from '@/lib/claims/claim';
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
  confirm(uid?: string): Promise<void>;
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
  {
    takesOver,
    admitting,
    creator,
  }: { takesOver?(previous: Claim): boolean; admitting?: boolean; creator?: Creator } = {},
): Promise<TakenClaim | undefined> {
  const before = await client.get(CONFIG_MAPS, claimRef(path));
  const previous = before && readClaim(before);
  if (previous && !isHeldBy(previous, holder)) {
    const retained = takesOver?.(previous) && previous.seen && !(await isInUse(client, previous));
    if (!retained) return undefined;
  }

  // The dashboard has just taken it for this very create, and will confirm or undo it.
  if (admitting && previous && Date.now() - Date.parse(previous.claimedAt) < CREATE_DEADLINE_MS) {
    // With a UID it is from an earlier create, which was refused later on or has been deleted since.
    if (previous.creator?.uid && !(await isInUse(client, previous)))
      await client
        .update(CONFIG_MAPS, { ...before, data: { ...before.data, ...creatorFields(creator) } })
        .catch(ignoring(409));
    return { confirm: async () => undefined, undo: async () => undefined };
  }

  // Rewritten even for the same holder, so that a release that is under way fails its precondition.
  const record = await writeClaim(client, { path, holder, seen: previous?.seen ?? false, creator }, before).catch(
    ignoring(409),
  );
  if (!record) return undefined;

  return {
    confirm: (uid) => markSeen(client, record, uid),
    async undo() {
      await (before ? putRecord(client, before, record) : client.delete(CONFIG_MAPS, record.metadata));
    },
  };
}

/** Gives a path to a holder, as of now. It fails with 409 unless the claim is still `stored`, or still absent. */
export function writeClaim(
  client: KubeClient,
  claim: { path: string; holder: Holder; seen: boolean; creator?: Creator },
  stored?: ConfigMap,
): Promise<ConfigMap> {
  return putRecord(client, claimRecord({ ...claim, claimedAt: new Date().toISOString() }), stored);
}

/** `uid` is the control plane's, and ties a creator who has none yet to it. */
export async function markSeen(client: KubeClient, record: ConfigMap, uid?: string): Promise<void> {
  const { seen, creator } = readClaim(record);
  const tied = creator && !creator.uid && uid ? { ...creator, uid } : undefined;
  if (!seen || tied)
    await client.update(CONFIG_MAPS, { ...record, data: { ...record.data, seen: 'true', ...creatorFields(tied) } });
}

/** Whether the holder's control plane is there, and on this path, right now. */
export async function isInUse(client: KubeClient, { path, holder }: Claim): Promise<boolean> {
  const controlPlane =
    holder && (await client.get(CONTROL_PLANES, { namespace: holder.namespace || undefined, name: holder.name }));
  return controlPlane !== undefined && pathOf(controlPlane) === path;
}
