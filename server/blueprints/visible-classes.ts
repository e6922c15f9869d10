import { isEmpty } from '@/lib/fleet/query';
import { compareText } from '@/lib/kube/object';
import { permission } from '@/lib/rbac/permissions';
import { CLASSES } from '@/lib/schemas/kinds';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import type { ReadContext } from '../cluster/cluster';

/** Classes are the platform's offer to its tenants, whose RoleBindings cannot grant a cluster-scoped kind. */
export async function visibleClasses({ actor, fleet, visibility }: ReadContext): Promise<ControlPlaneClass[]> {
  const allowed =
    !isEmpty(visibility) ||
    !isEmpty(await actor.visibility('create')) ||
    (await actor.can(permission('list', CLASSES)));
  return allowed ? [...fleet.classes.values()].sort((a, b) => compareText(a.metadata.name, b.metadata.name)) : [];
}
