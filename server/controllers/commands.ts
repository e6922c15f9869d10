import { NOT_INSTALLED, type ControllersView } from '@/lib/controllers/api';
import { AppError } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import type { Planned } from '@/lib/plan/api';
import { controllersPermission } from '@/lib/rbac/permissions';
import type { Context } from '../cluster/cluster';

export async function startControllers({ cluster, actor }: Context, ref: Ref): Promise<Planned<ControllersView>> {
  await cluster.open(actor, controllersPermission(ref), { write: true });
  throw new AppError('Conflict', NOT_INSTALLED);
}
