import { isFromEarlierNamespace, isHeldBy, type Claim, type Holder } from '../claims/claim';
import type { ExposureCause } from '../claims/exposure';
import { pathsNamedBy, URL_KINDS } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { labelFault } from '../kube/dns';
import { isManagedByPlanedeck, type Ref } from '../kube/object';
import { RESERVED_PATHS } from '../names/cluster-path';
import { reachesSharedServer } from '../routing/entry-point';
import type { Network } from '../routing/network';
import { requestTo, urlOf } from '../routing/resolution';
import { pathOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { STATE_NAMESPACE } from '../state';
import type { Observation } from './finding';
import type { Resolutions } from './rules/traffic';

/** A fault that gives a cluster path's credentials to someone else for as long as it stands. */
export interface Leak extends ExposureCause {
  path: string;
  /** For a shared path, the control plane that uses it without holding it. */
  rival?: Holder;
}

/** Whether a control plane on this claim's path is another's. After a restore, the holder itself only looks like one. */
export function isRival(claim: Claim | undefined, user: Holder): boolean {
  return claim?.holder !== undefined && !isHeldBy(claim, user) && !isFromEarlierNamespace(claim, user);
}

/** The paths whose credentials go astray because of this control plane. Its own may be among them. */
export function leaksOf(
  controlPlane: ControlPlane,
  resolutions: Resolutions,
  observations: Observation[],
  network: Network,
): Leak[] {
  const { fleet } = network;
  const { metadata, status } = controlPlane;
  if (isExcused(metadata, network)) return [];
  const path = pathOf(controlPlane);
  const user = fleet.claims.holderFor(metadata);
  const leaks: Leak[] = [];
  if (RESERVED_PATHS.includes(path)) leaks.push({ code: 'ReservedClusterPath', path });
  if (isRival(fleet.claims.of(path), user)) leaks.push({ code: 'ClusterPathShared', path, rival: user });

  // The operator issues an admin's token wherever the internal URL leads.
  const { internal } = resolutions;
  for (const named of new Set(pathsNamedBy(internal?.arrives ?? internal?.request.base ?? '')))
    if (named !== path) leaks.push({ code: 'EndpointPathMismatch', path: named });

  if (status?.kubeconfigSecretRef) {
    // A route that only leads to another path of the shared server shows the token to nobody.
    const intruders = Object.values(resolutions).flatMap((resolution) => resolution.intruders);
    if (intruders.some((rule) => rule.services.length > 0 && !reachesSharedServer(rule, network)))
      leaks.push({ code: 'HostnameShared', path });
    // An Endpoint that Planedeck keeps names an unknown host only for a moment, after the configured address changes.
    const endpoint = fleet.endpointOf(controlPlane);
    const isKept = wantsManagedEndpoint(controlPlane) && endpoint !== undefined && isManagedByPlanedeck(endpoint);
    for (const { code, host } of observations) {
      if (code === 'ManagementNamespaceShared') leaks.push({ code, path });
      if (code === 'EndpointHostUnknown' && host && !isKept) leaks.push({ code, path, host });
    }
  }
  return leaks.filter((leak) => !labelFault(leak.path));
}

/** The paths of other tenants whose kubeconfig the Registrations of this control plane name. */
export function registrationLeaks(target: Ref, network: Network): Leak[] {
  const { fleet } = network;
  if (isExcused(target, network)) return [];
  return fleet
    .registrationsOf(target)
    .flatMap(({ spec: { kubeconfigSecretRef: secret } }) => ownersOfSecret(secret ?? {}, fleet))
    .filter((owner) => owner.metadata.namespace !== target.namespace && !labelFault(pathOf(owner)))
    .map((owner) => ({ code: 'CrossNamespaceSecretRef', path: pathOf(owner) }));
}

function ownersOfSecret({ namespace = '', name }: Partial<Ref>, fleet: Fleet): ControlPlane[] {
  return fleet
    .usersOfManagementNamespace(namespace)
    .filter(({ status }) => (status?.kubeconfigSecretRef?.name ?? name) === name);
}

/** A purge, a move and a migration all put a second object on a path on purpose. */
function isExcused({ namespace = '' }: Ref, { migrations }: Network): boolean {
  return (
    namespace === STATE_NAMESPACE ||
    migrations.some(({ isUnderWay, namespaces }) => isUnderWay && (namespaces?.includes(namespace) ?? true))
  );
}

/** Whether one of its URLs still names the host of this cause, so that the host is either still a fault or never was. */
export function stillUsesHost(controlPlane: ControlPlane, { host }: ExposureCause, network: Network): boolean {
  return (
    host !== undefined &&
    URL_KINDS.some((kind) => requestTo(urlOf(controlPlane, kind, network)?.url)?.url.hostname === host)
  );
}
