import { isControlPlane, type TenantObject } from '@/lib/migration/layout';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { ignoring } from '../../kube/errors';
import type { Run } from '../run';

/* For a while two control planes have one path. Should the operator finalize either, it must leave the data alone. */

export async function pin(run: Run): Promise<void> {
  await run.each(run.transition.from.objects.filter(isControlPlane), ({ metadata }) =>
    run.client.patch(CONTROL_PLANES, metadata, { spec: { deletionPolicy: 'Retain' } }).catch(ignoring(404)),
  );
}

export async function unpin(run: Run): Promise<void> {
  await run.each(run.transition.to.objects.filter(isControlPlane), ({ metadata, spec }) =>
    run.client.patch(CONTROL_PLANES, metadata, { spec: { deletionPolicy: spec.deletionPolicy ?? null } }),
  );
}

export function pinned(object: TenantObject): TenantObject {
  return isControlPlane(object) ? { ...object, spec: { ...object.spec, deletionPolicy: 'Retain' } } : object;
}
