import { fleetOfClasses, isOverdue } from '@/lib/migration/effects';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { graceAnnotation } from '@/lib/schemas/lifetime';
import type { KubeClient } from '../../kube/client';
import { ignoring } from '../../kube/errors';
import { listAll } from '../reads';

/** The control planes, in these namespaces or in all, that would be deleted the moment that the migration ends. */
export async function readOverdue(client: KubeClient, namespaces?: string[]): Promise<ControlPlane[]> {
  const classes = fleetOfClasses(await listAll(client, CLASSES));
  return (await listAll(client, CONTROL_PLANES)).filter((controlPlane) => {
    const { namespace } = controlPlane.metadata;
    return namespace && (namespaces?.includes(namespace) ?? true) && isOverdue(controlPlane, classes, Date.now());
  });
}

/** Their owners could not extend them during a freeze, so the end of one must not delete them at once. */
export async function giveADay(client: KubeClient, overdue: ControlPlane[]): Promise<void> {
  const patch = { metadata: { annotations: graceAnnotation() } };
  for (const { metadata } of overdue) await client.patch(CONTROL_PLANES, metadata, patch).catch(ignoring(404));
}
