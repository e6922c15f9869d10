import { grantsFor } from '@/lib/endpoints/managed';
import { GRANTS } from '@/lib/gateway/kinds';
import { isManagedByPlanedeck, keyOf, refOf } from '@/lib/kube/object';
import type { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';

/** A grant may be written just before its route, or be seen here first. */
const YOUNG_MS = 10_000;

/** Removes Planedeck's grants once no route needs them. They sit beside the backend, so no route can own them. */
export function collectGrants(manager: Manager, signal: AbortSignal): void {
  async function reconcile(key: string): Promise<number | void> {
    const grant = manager.grants.get(refOf(key));
    if (!grant || !isManagedByPlanedeck(grant) || manager.routesNeeding(grant.metadata).length > 0) return;
    const young = Date.now() - Date.parse(grant.metadata.creationTimestamp ?? '') < YOUNG_MS;
    if (young || !manager.hasGatewayApi) return YOUNG_MS;
    await manager.service.delete(GRANTS, grant.metadata);
  }

  const queue = new WorkQueue('removing a grant', reconcile, { signal, concurrency: 2 });
  observe(manager.grants, signal, ({ metadata }) => queue.add(keyOf(metadata)));
  observe(manager.fleet.routes, signal, (route) =>
    grantsFor(route).forEach(({ metadata }) => queue.add(keyOf(metadata))),
  );
}
