import type { Fleet } from '@/lib/fleet/fleet';
import { guard } from '@/lib/guards/guard';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { liveClaims } from '../claims/live';
import { patchGuarded, type GuardedPatch } from '../cluster/guarded-patch';
import type { Context } from '../http/operation';
import { gatewayApiProblems } from './gateway-api';

/** Changes a control plane as the caller, judged against its claim as that is now. */
export function patchControlPlane(
  { runtime, caller }: Context,
  fleet: Fleet,
  edit: Omit<GuardedPatch<ControlPlane>, 'resource' | 'judge'>,
): Promise<ControlPlane> {
  return patchGuarded(caller, fleet, {
    ...edit,
    resource: CONTROL_PLANES,
    async judge(object, previous) {
      const claims = await liveClaims(runtime.cluster.service, fleet.claims, previous.metadata, pathOf(previous));
      return [
        ...gatewayApiProblems(runtime, fleet, object, previous),
        ...guard({ action: 'update', object, previous }, claims, fleet),
      ];
    },
  });
}
