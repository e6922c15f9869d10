import { GRANTS, HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '@/lib/gateway/kinds';
import type { Manager } from '../cluster/manager';
import { NetworkWatch } from '../cluster/network';
import type { DryRun } from '../kube/client';
import { ignoring } from '../kube/errors';
import { collectGrants } from './grants';
import { reconcileEndpoints } from './reconciler';

/** The Endpoints, routes and grants that Planedeck makes for control planes. */
export class ManagedEndpoints {
  constructor(private readonly manager: Manager) {
    const { network } = manager.use(NetworkWatch);
    manager.lead((term) => reconcileEndpoints(manager, network, term));
    manager.lead((term) => collectGrants(manager, term));
  }

  /** Adds what a control plane's route lacks. Check its claim first, since this opens a way to its path. */
  async addRouting(route: HttpRoute | undefined, grants: ReferenceGrant[], options: DryRun): Promise<void> {
    const { service } = this.manager;
    if (route) await service.create(HTTP_ROUTES, route, options).catch(ignoring(409));
    for (const grant of grants) await service.create(GRANTS, grant, options).catch(ignoring(409));
  }
}
