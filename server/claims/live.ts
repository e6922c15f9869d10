import { claimRef, readClaim, type Claims } from '@/lib/claims/claim';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import type { KubeClient } from '../kube/client';

/** The cached claims, but with one path's claim and one namespace's UID read afresh, for a step that cannot be undone. */
export async function liveClaims(
  client: KubeClient,
  cached: Claims,
  { namespace }: Ref,
  path: string,
): Promise<Claims> {
  const [record, home] = await Promise.all([
    client.get(CONFIG_MAPS, claimRef(path)),
    namespace ? client.get(NAMESPACES, { name: namespace }) : undefined,
  ]);
  return {
    of: (wanted) => (wanted === path ? record && readClaim(record) : cached.of(wanted)),
    heldBy: (holder) => cached.heldBy(holder),
    holderFor: (ref) => ({
      ...cached.holderFor(ref),
      ...(ref.namespace === namespace && { namespaceUid: home?.metadata.uid ?? '' }),
    }),
  };
}
