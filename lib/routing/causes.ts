import { z } from 'zod';
import { reportedOnGateway, saysNo } from '../gateway/status';
import { KPLANE_NAMESPACE, OPERATOR_LEASE } from '../kplane';
import { isRenewed } from '../kube/lease';
import { keyOf, type Ref } from '../kube/object';
import { LEASES } from '../kube/resources';
import { namedObject } from '../named-object';
import type { OperatorState } from '../operator/outdated';
import { ENDPOINT_SLICES } from './kinds';
import type { Network } from './network';

/** One fault that many control planes suffer from. It is shown once, and hops point to it. */
export const causeSchema = namedObject('Cause', { id: z.string(), message: z.string(), fix: z.string() });
export type Cause = z.infer<typeof causeSchema>;

const OPERATOR_CAUSE = 'operator';
export const serverCause = (service: Ref): string => `server:${keyOf(service)}`;
export const gatewayCause = (gateway: Ref): string => `gateway:${keyOf(gateway)}`;

/** Allows for a handover between replicas, and for clocks that differ. */
const LEASE_GRACE_MS = 30_000;

export const MIGRATION_CAUSE: Cause = {
  id: 'migration',
  message: 'A migration is unfinished. Control planes are served as usual, but are not audited until it ends.',
  fix: 'Follow it on the Migrations page. If it was interrupted, resume it or roll it back. If neither works, abandon it. Install, start and delete nothing by hand meanwhile.',
};

/** Names only what a class or the configuration names, which is the platform's and no tenant's. */
export function sharedCauses(network: Network, now: number): Cause[] {
  const migration = network.scopeChange?.isUnderWay ? [MIGRATION_CAUSE] : [];
  return [...migration, ...serverCauses(network), ...gatewayCauses(network), ...operatorCauses(network, now)];
}

function serverCauses(network: Network): Cause[] {
  if (network.availabilityOf(ENDPOINT_SLICES) !== 'available') return [];
  return network.sharedServices().flatMap((service) => {
    const found = network.services.get(service);
    if (!found || found.spec?.type === 'ExternalName' || network.readyEndpoints(service) > 0) return [];
    return {
      id: serverCause(service),
      message: `The shared API server is down: the Service ${keyOf(service)} has no ready endpoint.`,
      fix: `Look at its pods: kubectl -n ${service.namespace} get pods`,
    };
  });
}

function gatewayCauses({ fleet, gateways }: Network): Cause[] {
  const named = [...fleet.classes.values()].flatMap(
    ({ spec }) => (spec.gateway && gateways.get(spec.gateway.parentRef)) ?? [],
  );
  return [...new Set(named)].flatMap((gateway) => {
    const { metadata } = gateway;
    const reported = reportedOnGateway(gateway);
    if (!saysNo(reported)) return [];
    return {
      id: gatewayCause(metadata),
      message: `The Gateway ${keyOf(metadata)} is not programmed (${reported?.reason ?? 'no reason given'}), so none of its routes carry traffic.`,
      fix: `Read its conditions: kubectl -n ${metadata.namespace} describe gateway ${metadata.name}`,
    };
  });
}

export function operatorState(network: Network, now: number): OperatorState {
  if (network.scopeChange?.isUnderWay) return 'migrating';
  // An operator without leader election has no Lease at all.
  if (network.availabilityOf(LEASES) !== 'available' || network.operatorLeases.size === 0) return 'unknown';
  return operatorCauses(network, now).length > 0 ? 'stopped' : 'running';
}

export function operatorCauses(network: Network, now: number): Cause[] {
  // A migration stops the operator on purpose.
  if (network.availabilityOf(LEASES) !== 'available' || network.scopeChange?.isUnderWay) return [];
  // Anyone can make a Lease of this name in a namespace of their own, so the one where kplane installs it comes first.
  const installed = network.operatorLeases.get({ namespace: KPLANE_NAMESPACE, name: OPERATOR_LEASE });
  const leases = installed ? [installed] : [...network.operatorLeases.values()];
  if (leases.some((lease) => isRenewed(lease, now - LEASE_GRACE_MS))) return [];
  const message =
    leases.length === 0
      ? `kplane's operator is not running, or runs without leader election: its Lease ${OPERATOR_LEASE} does not exist.`
      : `kplane's operator is not running: its Lease ${OPERATOR_LEASE} is not being renewed.`;
  return [
    {
      id: OPERATOR_CAUSE,
      message: `${message} Without it no control plane is set up or deleted, and no kubeconfig is renewed.`,
      fix: network.scopeChange
        ? "The migration waits for it. On the migration's page, name the namespaced image, or correct the one that was named."
        : `Start the operator, with leader election on: kubectl -n ${KPLANE_NAMESPACE} get deployments`,
    },
  ];
}
