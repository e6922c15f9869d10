import { guard } from '@/lib/guards/guard';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { ClaimKeeper } from '../claims/keeper';
import type { Opened } from '../cluster/cluster';
import { patchGuarded, type GuardedPatch, type Patched } from '../cluster/guarded-patch';
import { gatewayApiProblems } from './gateway-api';

/** Changes a control plane as the caller, judged against its claim as that is now. */
export function patchControlPlane(
  opened: Opened,
  edit: Omit<GuardedPatch<ControlPlane>, 'resource' | 'judge'>,
): Promise<Patched<ControlPlane>> {
  const { cluster, fleet, use } = opened;
  return patchGuarded(opened, {
    ...edit,
    resource: CONTROL_PLANES,
    async judge(object, previous) {
      const claims = await use(ClaimKeeper).live(previous);
      return [
        ...gatewayApiProblems(cluster, fleet, object, previous),
        ...guard({ action: 'update', object, previous }, fleet, claims),
      ];
    },
  });
}
