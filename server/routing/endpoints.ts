import { isHeldBy, readClaim } from '@/lib/claims/claim';
import {
  buildEndpoint,
  buildRoute,
  grantsFor,
  hasSurplusTimeouts,
  routeName,
  wantedRoute,
  type Exposure,
} from '@/lib/endpoints/managed';
import { dropImpersonation } from '@/lib/gateway/impersonation';
import { GRANTS, HTTP_ROUTES, type HttpRoute, type ReferenceGrant } from '@/lib/gateway/kinds';
import { timeoutSupportOf, type TimeoutSupport } from '@/lib/gateway/timeouts';
import { hostnameFault } from '@/lib/kube/dns';
import { isManagedByPlanedeck, keyOf, refOf, type KubeObject, type Ref } from '@/lib/kube/object';
import type { Network } from '@/lib/routing/network';
import { isOwnedBy, ownerNameOf, pathOf, wantsManagedEndpoint } from '@/lib/schemas/control-plane';
import { ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import type { DryRun } from '../kube/client';
import { converge } from '../kube/create';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';

/** The Endpoints, routes and grants that Planedeck makes for control planes. */
export class ManagedEndpoints {
  constructor(private readonly manager: Manager) {
    manager.lead((term) => reconcileEndpoints(manager, manager.network, term));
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

const STALE_RECHECK_MS = 500;
/** For what waits on something that sends no event here: another's route going, or Gateway API being installed. */
const BLOCKED_RECHECK_MS = 10_000;

/**
 * Gives an Endpoint, and with a gateway class a route and a grant, to each control plane that asks for one and holds
 * its claim. The garbage collector removes the first two with their owner.
 */
function reconcileEndpoints(manager: Manager, network: Network, signal: AbortSignal): void {
  const { service: client, fleet, grants, watches, settings } = manager;

  async function reconcile(key: string): Promise<number | void> {
    const controlPlane = fleet.controlPlanes.get(refOf(key));
    if (!controlPlane?.metadata.namespace || controlPlane.metadata.deletionTimestamp) return;
    const { metadata, spec } = controlPlane;
    if (!wantsManagedEndpoint(controlPlane) || !spec.endpointRef) return;
    if (!watches.guardsAreCurrent || watches.isStale || manager.migrations.isFreezing) return STALE_RECHECK_MS;

    // The Endpoint lets the operator write data, so the claim must first be one that is never released by mistake.
    const claim = fleet.claims.of(pathOf(controlPlane));
    if (!claim?.seen || !isHeldBy(claim, fleet.claims.holderFor(metadata))) return;
    const itsClass = fleet.classOf(controlPlane);
    const endpoint = fleet.endpointOf(controlPlane);
    if ((spec.classRef?.name && !itsClass) || !mayWrite(endpoint, metadata)) return;

    const route = fleet.routes.get({ ...metadata, name: routeName(metadata.name) });
    if (!itsClass?.spec.gateway) {
      await converge(client, ENDPOINTS, buildEndpoint(controlPlane, settings.urls), endpoint);
      if (route && mayWrite(route, metadata)) await client.delete(HTTP_ROUTES, route.metadata);
      return;
    }

    const hostname = freeHostname(controlPlane);
    if (!hostname || !manager.hasGatewayApi) return BLOCKED_RECHECK_MS;
    const exposure: Exposure = { gateway: itsClass.spec.gateway, hostname };
    await converge(client, ENDPOINTS, buildEndpoint(controlPlane, exposure), endpoint);
    if (!mayWrite(route, metadata)) return;
    const wanted = wantedRoute(buildRoute(controlPlane, exposure), route, exposure.gateway.parentRef, network);
    await converge(client, HTTP_ROUTES, wanted, route, { force: hasSurplusTimeouts(route, wanted) });
    for (const grant of grantsFor(wanted)) await converge(client, GRANTS, grant, grants.get(grant.metadata));
  }

  function freeHostname(controlPlane: ControlPlane): string | undefined {
    const hostname = fleet.hostnameOf(controlPlane);
    if (!hostname || 'fault' in hostname || hostnameFault(hostname.value)) return undefined;
    const routes = fleet.routesFor(hostname.value);
    const free = routes.length === 0 || routes.some((route) => isOwnedBy(route, controlPlane.metadata));
    return free ? hostname.value : undefined;
  }

  const queue = new WorkQueue('making an endpoint', reconcile, { signal, concurrency: 8 });
  const enqueue = (controlPlanes: Iterable<ControlPlane>): void => {
    for (const { metadata } of controlPlanes) queue.add(keyOf(metadata));
  };
  const enqueueOwner = (object: KubeObject): void => {
    const name = ownerNameOf(object);
    if (name) queue.add(keyOf({ ...object.metadata, name }));
  };
  // A Gateway's status changes with every route, so only a change of support is worth a pass over a whole class.
  const supportByClass = new Map<string, TimeoutSupport>();
  const followSupport = (): void => {
    for (const { metadata, spec } of fleet.classes.values()) {
      const support = spec.gateway ? timeoutSupportOf(spec.gateway.parentRef, network) : 'unknown';
      if (support !== supportByClass.get(metadata.name)) enqueue(fleet.usersOfClass(metadata.name));
      supportByClass.set(metadata.name, support);
    }
  };
  observe(network.gateways, signal, followSupport);
  observe(network.gatewayClasses, signal, followSupport);
  observe(network.routeCrds, signal, followSupport);
  observe(fleet.classes, signal, followSupport);
  observe(fleet.controlPlanes, signal, (controlPlane) => enqueue([controlPlane]));
  observe(fleet.claimRecords, signal, (record) => enqueue(fleet.usersOfPath(readClaim(record).path)));
  observe(fleet.classes, signal, ({ metadata }) => enqueue(fleet.usersOfClass(metadata.name)));
  observe(fleet.endpoints, signal, ({ metadata }) => enqueue(fleet.usersOfEndpoint(metadata)));
  observe(fleet.routes, signal, enqueueOwner);
  observe(grants, signal, ({ metadata }) => manager.routesNeeding(metadata).forEach(enqueueOwner));
  settings.changes.add(() => enqueue(fleet.controlPlanes.values()), signal);
}

/** An object that someone else made is never overwritten, even when a tenant's endpointRef names it. */
function mayWrite(existing: KubeObject | undefined, owner: Ref): boolean {
  return !existing || (isManagedByPlanedeck(existing) && isOwnedBy(existing, owner));
}
