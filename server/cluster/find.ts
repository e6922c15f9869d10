import { AppError } from '@/lib/errors';
import type { Fleet } from '@/lib/fleet/fleet';
import { keyOf, type Ref } from '@/lib/kube/object';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Runtime } from '../runtime';

/* Both are for a caller whose right has been checked: "not found" tells them something too. */

export async function readControlPlane({ cluster }: Runtime, { namespace, name }: Ref): Promise<ControlPlane> {
  const controlPlane = await cluster.service.get(CONTROL_PLANES, { namespace, name });
  if (!controlPlane) throw new AppError('NotFound', `There is no control plane ${keyOf({ namespace, name })}.`);
  return controlPlane;
}

/** From the cache, or from the API server for one created a moment ago. */
export async function findControlPlane(runtime: Runtime, fleet: Fleet, ref: Ref): Promise<ControlPlane> {
  return fleet.controlPlanes.get(ref) ?? readControlPlane(runtime, ref);
}
