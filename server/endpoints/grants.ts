import { grantsFor } from '@/lib/endpoints/managed';
import { GRANTS } from '@/lib/gateway/kinds';
import { isManagedByPlanedeck, keyOf, refOf } from '@/lib/kube/object';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { KubeClient } from '../kube/client';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';

/** A grant may be written just before its route, or be seen here first. */
const YOUNG_MS = 10_000;

/** Removes Planedeck's grants once no route needs them. They sit beside the backend, so no route can own them. */
export function collectGrants(client: KubeClient, source: FleetWatch, signal: AbortSignal): void {
  async function reconcile(key: string): Promise<number | void> {
    const grant = source.grants.get(refOf(key));
    if (!grant || !isManagedByPlanedeck(grant) || source.routesNeeding(grant.metadata).length > 0) return;
    const young = Date.now() - Date.parse(grant.metadata.creationTimestamp ?? '') < YOUNG_MS;
    if (young || !source.hasGatewayApi) return YOUNG_MS;
    await client.delete(GRANTS, grant.metadata);
  }

  const queue = new WorkQueue('removing a grant', reconcile, { signal, concurrency: 2 });
  observe(source.grants, signal, ({ metadata }) => queue.add(keyOf(metadata)));
  observe(source.fleet.routes, signal, (route) =>
    grantsFor(route).forEach(({ metadata }) => queue.add(keyOf(metadata))),
  );
}
