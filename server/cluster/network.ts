import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { ROUTE_CRD } from '@/lib/gateway/timeouts';
import { OPERATOR_LEASE, SERVER_DEPLOYMENT } from '@/lib/kplane';
import { CRDS, DEPLOYMENTS, LEASES } from '@/lib/kube/resources';
import { isUnderWay } from '@/lib/migration/phase';
import { CORE_SERVICES, ENDPOINT_SLICES, INGRESSES, TLS_POLICIES } from '@/lib/routing/kinds';
import { Network, type Availability } from '@/lib/routing/network';
import type { WatchState } from '../kube/reflector';
import type { FleetWatch } from './fleet-watch';

const RESOURCES = [GATEWAYS, HTTP_ROUTES, GRANTS, TLS_POLICIES, INGRESSES, CORE_SERVICES, ENDPOINT_SLICES, LEASES];

/** A stale watch is missing here: it keeps what it last knew, and the reply says that it is stale. */
const AVAILABILITY: Partial<Record<WatchState, Availability>> = {
  live: 'available',
  absent: 'absent',
  forbidden: 'unreadable',
};

/** A Network kept equal to the cluster. */
export function watchNetwork(fleetWatch: FleetWatch, allowedOrigins: string[] = []): Network {
  const { fleet, grants, watches, settings, migrations } = fleetWatch;
  const network = new Network(fleet, { sharedUrls: settings.urls, allowedOrigins }, grants);

  watches.add(GATEWAYS, network.gateways, { feature: 'Explaining Gateways' });
  const longRequests = { feature: 'Letting long requests through a gateway' };
  watches.add(GATEWAY_CLASSES, network.gatewayClasses, longRequests);
  watches.add(CRDS, network.routeCrds, { ...longRequests, fieldSelector: `metadata.name=${ROUTE_CRD.name}` });
  watches.add(TLS_POLICIES, network.tlsPolicies, { feature: 'Explaining backend TLS' });
  watches.add(INGRESSES, network.ingresses, { feature: 'Explaining Ingresses' });
  watches.add(CORE_SERVICES, network.services, { feature: 'Explaining Services' });
  watches.add(ENDPOINT_SLICES, network.endpointSlices, { feature: 'Counting ready endpoints' });
  watches.add(DEPLOYMENTS, network.serverDeployments, {
    feature: 'Noticing changes to the shared API server',
    fieldSelector: `metadata.name=${SERVER_DEPLOYMENT}`,
  });
  watches.add(LEASES, network.operatorLeases, {
    feature: 'Checking that the operator runs',
    fieldSelector: `metadata.name=${OPERATOR_LEASE}`,
  });

  for (const resource of RESOURCES) network.setAvailability(resource, 'unreadable');
  watches.stateChanges.add(() => {
    for (const resource of RESOURCES) {
      const state = watches.stateOf(resource);
      // A Lease that is not being heard of would look as if it had run out.
      const availability = resource === LEASES && state === 'stale' ? 'unreadable' : state && AVAILABILITY[state];
      if (!availability || availability === network.availabilityOf(resource)) continue;
      network.setAvailability(resource, availability);
      if (resource !== LEASES) network.resets.emit();
    }
  });
  migrations.phaseChanges.add(() => {
    network.migrations = migrations.unfinished.map(({ kind, from, to, ...rest }) => ({
      kind,
      isUnderWay: isUnderWay(rest),
      namespaces: from && [...from, to ?? ''],
    }));
    network.resets.emit();
  });
  settings.changes.add(() => {
    network.configure({ sharedUrls: settings.urls, allowedOrigins });
    network.resets.emit();
  });
  return network;
}
