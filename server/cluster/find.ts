import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { ReadContext } from './cluster';

/** With `expectedUid`, another of the same name is refused. */
export async function readControlPlane(
  { read }: ReadContext,
  ref: Ref & { expectedUid?: string },
): Promise<ControlPlane> {
  const controlPlane = await read(CONTROL_PLANES, ref);
  if (!controlPlane) throw new AppError('NotFound', `There is no control plane ${keyOf(ref)}.`);
  if (ref.expectedUid && ref.expectedUid !== controlPlane.metadata.uid)
    throw new AppError('Conflict', `"${ref.name}" has been replaced by another of the same name.`, { field: 'uid' });
  return controlPlane;
}

/** From the cache, or from the API server for one created a moment ago. */
export async function findControlPlane(opened: ReadContext, ref: Ref): Promise<ControlPlane> {
  return opened.fleet.controlPlanes.get(ref) ?? readControlPlane(opened, ref);
}
