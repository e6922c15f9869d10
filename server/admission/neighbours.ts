import type { AdmissionRequest } from '@/lib/admission/review';
import type { KubeObject, ObjectMeta, Ref } from '@/lib/kube/object';
import type { Resource } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { Manager } from '../cluster/manager';
import { cannotCheck } from '../cluster/watches';
import { waitUntil } from '../process/timing';

const PATIENCE_MS = 3_000;

/**
 * A control plane and its Endpoint are judged against each other, and are often applied a moment apart. This waits
 * until the cache has what the namespace holds of the other kind, or the second would pass as if it were alone.
 */
export async function awaitNeighbours(request: AdmissionRequest, { service, fleet }: Manager): Promise<void> {
  if (![CONTROL_PLANES.kind, ENDPOINTS.kind].includes(request.kind.kind)) return;
  const [other, store]: [Resource, { get(ref: Ref): KubeObject | undefined }] =
    request.kind.kind === ENDPOINTS.kind ? [CONTROL_PLANES, fleet.controlPlanes] : [ENDPOINTS, fleet.endpoints];
  const { items } = await service.list(other, { namespace: request.namespace, metadataOnly: true });
  // One that is deleted or replaced meanwhile never turns up, so those that are behind are looked at again.
  const isCached = async ({ metadata: listed }: KubeObject): Promise<boolean> => {
    const has = ({ uid, generation = 0 }: ObjectMeta): boolean => {
      const cached = store.get(listed)?.metadata;
      return cached?.uid === uid && (cached?.generation ?? 0) >= generation;
    };
    if (has(listed)) return true;
    const live = await service.get(other, listed);
    return !live || has(live.metadata);
  };
  const hasCaughtUp = async (): Promise<boolean> => !(await Promise.all(items.map(isCached))).includes(false);
  await waitUntil('the cache', hasCaughtUp, { timeoutMs: PATIENCE_MS }).catch(() => {
    throw cannotCheck();
  });
}
