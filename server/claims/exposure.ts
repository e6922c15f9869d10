import { EXPOSURE_FORMAT, exposureRef, withCauses, type ExposureCause } from '@/lib/claims/exposure';
import { changeRecord } from '../cluster/records';
import type { KubeClient } from '../kube/client';

/** Records that a path's credentials are in other hands. The record stays until they have been rotated. */
export function markExposed(client: KubeClient, path: string, causes: ExposureCause[]): Promise<void> {
  return changeRecord(client, EXPOSURE_FORMAT, exposureRef(path), (known) => withCauses(known, causes, Date.now()));
}
