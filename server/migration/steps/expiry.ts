import { gracePatch, isOverdue } from '@/lib/migration/effects';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';
import { ignoring } from '../../kube/errors';
import { listAll } from '../reads';

/** The control planes, in these namespaces or in all, that would be deleted the moment that the migration ends. */
export async function readOverdue(client: KubeClient, namespaces?: string[]): Promise<ControlPlane[]> {
  return (await listAll(client, CONTROL_PLANES)).filter((controlPlane) => {
    const { namespace } = controlPlane.metadata;
    return namespace && (namespaces?.includes(namespace) ?? true) && isOverdue(controlPlane, Date.now());
  });
}

/** Their owners could not extend them during a freeze, so the end of one must not delete them at once. */
export async function giveADay(client: KubeClient, overdue: ControlPlane[]): Promise<void> {
  const patch = gracePatch(Date.now());
  for (const { metadata } of overdue) await client.patch(CONTROL_PLANES, metadata, patch).catch(ignoring(404));
}
