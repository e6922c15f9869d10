import { isHeldBy } from '../claims/claim';
import { backendOf, buildGrant, buildRoute, grantsFor } from '../endpoints/managed';
import type { HttpRoute, ReferenceGrant } from '../gateway/kinds';
import { allowLongRequests } from '../gateway/timeouts';
import { labelFault } from '../kube/dns';
import { isSameRef } from '../kube/object';
import type { Effect } from '../plan/api';
import type { FindingCode } from '../problems/catalogue';
import type { Network } from '../routing/network';
import { COPY_REQUEST_ANNOTATION, pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import type { Finding, Fix } from './finding';
import { isRival } from './leaks';
import { ungranted, type Resolutions } from './rules/traffic';

export const FIX_FOR: Partial<Record<FindingCode, Fix>> = {
  ClusterPathShared: 'ask-for-copy',
  ClusterPathImplicit: 'pin-path',
  ReferenceGrantMissing: 'add-grant',
  RouteNotAttached: 'recreate-route',
};

/** What a fix writes: a patch of the control plane, or new objects. It never alters or removes another. */
export interface Repair {
  clusterPath?: string;
  annotations?: Record<string, string>;
  grants: ReferenceGrant[];
  route?: HttpRoute;
}

export interface Situation {
  controlPlane: ControlPlane;
  resolutions: Resolutions;
  findings: Finding[];
}

/** Undefined where the fix does not apply, or is not safe: opening a way to a disputed path would take a side. */
export function planRepair(
  fix: Fix,
  { controlPlane, resolutions, findings }: Situation,
  network: Network,
): Repair | undefined {
  const { fleet } = network;
  const path = pathOf(controlPlane);
  const applies = findings.some(({ code }) => FIX_FOR[code] === fix);
  if (fix === 'ask-for-copy') {
    const { metadata } = controlPlane;
    const hasToLeave = isRival(fleet.claims.of(path), fleet.claims.holderFor(metadata));
    const isOpen = applies && hasToLeave && metadata.annotations?.[COPY_REQUEST_ANNOTATION] === undefined;
    return isOpen ? { annotations: { [COPY_REQUEST_ANNOTATION]: 'true' }, grants: [] } : undefined;
  }
  // Exposed credentials do not put the ownership of the path in dispute.
  const isDisputed = findings.some(({ code, severity }) => severity === 'critical' && code !== 'CredentialsExposed');
  if (!applies || isDisputed || controlPlane.metadata.deletionTimestamp || labelFault(path)) return undefined;
  if (fix === 'pin-path') return { clusterPath: path, grants: [] };

  const gateway = fleet.classOf(controlPlane)?.spec.gateway;
  if (!gateway || !isHeldBy(fleet.claims.of(path), fleet.claims.holderFor(controlPlane.metadata))) return undefined;
  const all = Object.values(resolutions);

  if (fix === 'add-grant') {
    // Only what creating the control plane through Planedeck would have granted: its namespace, to its class's backend.
    const backend = backendOf(gateway);
    const needed = all
      .flatMap((resolution) => ungranted(resolution, network))
      .find(({ from, service }) => from === controlPlane.metadata.namespace && isSameRef(service, backend));
    const grant = needed && buildGrant(needed.from, backend);
    return grant && !network.grants.get(grant.metadata) ? { grants: [grant] } : undefined;
  }

  const hostname = all.find(({ obstacle }) => obstacle?.problem === 'RouteMissing')?.request.url.hostname;
  const route = hostname === undefined ? undefined : buildRoute(controlPlane, { gateway, hostname });
  if (!route || fleet.routes.get(route.metadata)) return undefined;
  const isGranted = network.grantFor(route.metadata.namespace ?? '', backendOf(gateway)) !== undefined;
  return { route: allowLongRequests(route, network), grants: isGranted ? [] : grantsFor(route) };
}

/** Of all that a fix can write, only a ReferenceGrant gives anyone more access. */
export function repairEffects({ grants }: Repair): Effect[] {
  return grants.flatMap(({ metadata, spec }) =>
    spec.from.flatMap(({ namespace }) =>
      spec.to.map(({ name = '*' }): Effect => ({
        type: 'access-gained',
        what: 'Service',
        name: `${metadata.namespace}/${name}`,
        who: { kind: 'Namespace', name: namespace },
        access: 'a backend for its routes',
      })),
    ),
  );
}
