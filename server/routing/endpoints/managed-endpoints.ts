import { grantsFor } from '@/lib/endpoints/managed';
import { dropImpersonation } from '@/lib/gateway/impersonation';
import { GRANTS, HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '@/lib/gateway/kinds';
import { isManagedByPlanedeck, keyOf, refOf } from '@/lib/kube/object';
import type { Manager } from '../../cluster/manager';
import { NetworkWatch } from '../../cluster/network';
import type { DryRun } from '../../kube/client';
import { ignoring } from '../../kube/errors';
import { observe } from '../../kube/observe';
import { WorkQueue } from '../../kube/queue';
import { reconcileEndpoints } from './reconciler';

/** The Endpoints, routes and grants that Planedeck makes for control planes. */
export class ManagedEndpoints {
  constructor(
    private readonly manager: Manager,
    networkWatch: NetworkWatch,
  ) {
    const { network } = networkWatch;
    manager.lead((term) => reconcileEndpoints(manager, network, term));
    manager.lead((term) => collectGrants(manager, term));
    manager.lead((term) => keepImpersonationOut(manager, term));
  }

  /** Adds what a control plane's route lacks. Check its claim first, since this opens a way to its path. */
  async addRouting(route: HttpRoute | undefined, grants: ReferenceGrant[], options: DryRun): Promise<void> {
    const { service } = this.manager;
    if (route) await service.create(HTTP_ROUTES, route, options).catch(ignoring(409));
    for (const grant of grants) await service.create(GRANTS, grant, options).catch(ignoring(409));
  }
}

const FROZEN_RECHECK_MS = 1_000;

/** For all of Planedeck's routes, since some are not reconciled: a repair's, or one whose control plane lost its claim. */
function keepImpersonationOut({ fleet, service, migrations }: Manager, signal: AbortSignal): void {
  async function reconcile(key: string): Promise<number | void> {
    const route = fleet.routes.get(refOf(key));
    const wanted = route && isManagedByPlanedeck(route) && dropImpersonation(route);
    if (!wanted || wanted === route) return;
    if (migrations.isFreezing) return FROZEN_RECHECK_MS;
    const patch = { metadata: { resourceVersion: route.metadata.resourceVersion }, spec: { rules: wanted.spec.rules } };
    // After a conflict the newer route comes here again.
    await service.patch(HTTP_ROUTES, route.metadata, patch).catch(ignoring(404, 409));
  }

  const queue = new WorkQueue('dropping impersonation in a route', reconcile, { signal, concurrency: 2 });
  observe(fleet.routes, signal, ({ metadata }) => queue.add(keyOf(metadata)));
}

/** A grant may be written just before its route, or be seen here first. */
const YOUNG_MS = 10_000;

/** Removes Planedeck's grants once no route needs them. They sit beside the backend, so no route can own them. */
function collectGrants(manager: Manager, signal: AbortSignal): void {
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
