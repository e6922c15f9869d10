import type { z } from 'zod';
import { writeEvents } from '@/lib/activity/changes';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { editRequest } from '@/lib/control-planes/requests';
import { manifestYaml } from '@/lib/kube/manifest';
import type { Ref } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { Written } from '@/lib/schemas/replies';
import type { Context } from '../cluster/cluster';
import { readControlPlane } from '../cluster/find';
import type { DryRun } from '../kube/client';
import { detailOf } from './get';
import { patchControlPlane } from './patch';

export async function editControlPlane(
  { cluster, actor }: Context,
  ref: Ref,
  edit: z.infer<typeof editRequest>,
  { dryRun }: DryRun = {},
): Promise<Written<ControlPlaneDetail>> {
  const { className, deletionPolicy, clusterPath, labels, resourceVersion } = edit;
  const opened = await cluster.open(actor, permission('patch', CONTROL_PLANES, ref), { write: true });
  const { previous, object } = await patchControlPlane(opened, {
    read: () => readControlPlane(opened, ref),
    patch: {
      metadata: { labels },
      spec: { classRef: className && { name: className }, deletionPolicy, virtual: clusterPath && { clusterPath } },
    },
    resourceVersion,
    dryRun,
  });
  if (!dryRun) actor.record(...writeEvents(CONTROL_PLANES, previous, object));
  return { ...(await detailOf(opened, object)), manifest: manifestYaml(object) };
}
