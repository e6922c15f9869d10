import { EXPOSURE_FORMAT, withCauses, type ExposureCause } from '@/lib/claims/exposure';
import { Records } from '../cluster/records';
import type { KubeClient } from '../kube/client';

/** Records that a path's credentials are in other hands. The record stays until they have been rotated. */
export async function markExposed(client: KubeClient, path: string, causes: ExposureCause[]): Promise<void> {
  await new Records(client, EXPOSURE_FORMAT).change(path, (known) => withCauses(known, causes, Date.now()));
}
