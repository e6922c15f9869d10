import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { editRequest } from '@/lib/control-planes/requests';
import { guard } from '@/lib/guards/guard';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Written } from '@/lib/schemas/replies';
import { ClaimKeeper } from '../claims/keeper';
import type { Context, Opened } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import { patchGuarded, type GuardedPatch, type Patched } from '../cluster/guarded';
import type { DryRun } from '../kube/client';
import { gatewayApiProblems } from './gateway-api';
import { detailOf } from './get';

export async function editControlPlane(
  { cluster, actor }: Context,
  ref: Ref,
  edit: z.infer<typeof editRequest>,
  { dryRun }: DryRun = {},
): Promise<Written<ControlPlaneDetail>> {
  const { className, deletionPolicy, clusterPath, labels, resourceVersion, revision } = edit;
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  const { previous, object } = await patchControlPlane(opened, {
    read: () => readControlPlane(opened, ref),
    patch: {
      metadata: { labels },
      spec: { classRef: className && { name: className }, deletionPolicy, virtual: clusterPath && { clusterPath } },
    },
    resourceVersion,
    revision,
    dryRun,
  });
  if (!dryRun) actor.record(...writeEvents(CONTROL_PLANES, previous, object));
  return { ...(await detailOf(opened, object)), manifest: manifestYaml(object) };
}

/** Changes a control plane as the actor, judged against its claim as that is now. */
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
