import { isFromEarlierNamespace, isHeldBy, type Claim, type Holder } from '../claims/claim';
import { EXPOSURE_FORMAT, exposureRef, resolutionRef, type Exposure, type ExposureCause } from '../claims/exposure';
import { pathsNamedBy, URL_KINDS } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { labelFault } from '../kube/dns';
import { isManagedByPlanedeck, keyOf, type Ref } from '../kube/object';
import { RESERVED_PATHS } from '../names/cluster-path';
import { plural } from '../numbers';
import { reachesSharedServer } from '../routing/entry-point';
import type { Network } from '../routing/network';
import { requestTo, urlOf } from '../routing/resolution';
import { pathOf, wantsManagedEndpoint } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { readRecord, STATE_NAMESPACE } from '../state';
import { findingOf, type Finding, type Observation } from './finding';
import type { Resolutions } from './rules/traffic';

/** A fault that gives a cluster path's credentials to someone else for as long as it stands. */
export interface Leak extends ExposureCause {
  path: string;
  /** For a shared path, the control plane that uses it without holding it. */
  rival?: Holder;
}

/** Whether a control plane on this claim's path is not its holder. After a restore the holder can look foreign, but is not. */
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

/* What is left to do after a path's credentials have been in other hands. */

const HOW: Record<ExposureCause['code'], string> = {
  ClusterPathShared: 'Another control plane has used its cluster path.',
  ReservedClusterPath: 'A control plane has used this path, which is reserved for the shared API server.',
  EndpointPathMismatch: "Another control plane's Endpoint has led to its cluster path.",
  ManagementNamespaceShared: 'Its kubeconfig has been kept in a namespace that it shared with something else.',
  HostnameShared: 'Another route has sent its requests to a Service that is not the shared API server.',
  EndpointHostUnknown: 'One of its URLs has led to a host that is not known to be the shared API server.',
  CrossNamespaceSecretRef: "Another tenant's Registration has named its kubeconfig Secret.",
  RetainedData: 'Its data was reattached from another tenant.',
};

/** While the control plane itself has one of these findings, that finding says what to do first. */
const SHOWN_FIRST: ExposureCause['code'][] = ['ClusterPathShared', 'ManagementNamespaceShared', 'HostnameShared'];

const BY_HAND = 'delete the ServiceAccount kplane-system/controlplane-admin there';

/** Only the holder of the path is told, since it is the holder's data that is at risk. */
export function exposureObservations(
  controlPlane: ControlPlane,
  standing: Observation[],
  network: Network,
): Observation[] {
  const { fleet } = network;
  const path = pathOf(controlPlane);
  if (!isHeldBy(fleet.claims.of(path), fleet.claims.holderFor(controlPlane.metadata))) return [];
  const isReportedAlready = (cause: ExposureCause): boolean =>
    stillUsesHost(controlPlane, cause, network) ||
    (SHOWN_FIRST.includes(cause.code) && standing.some(({ code }) => code === cause.code));
  return observationsAt(path, fleet, isReportedAlready);
}

/** The same for a path that no control plane uses, and for any path a resolution that has not ended. */
export function pathFindings(clusterPath: string, fleet: Fleet): Finding[] {
  const isReserved = RESERVED_PATHS.includes(clusterPath);
  const { holder } = fleet.claims.of(clusterPath) ?? {};
  const findings: Finding[] = [];
  if ((isReserved || holder) && fleet.usersOfPath(clusterPath).length === 0) {
    const subject = { kind: 'Claim', namespace: holder?.namespace ?? '', name: holder?.name ?? clusterPath } as const;
    for (const observation of observationsAt(clusterPath, fleet)) {
      const remedy = isReserved
        ? `With the shared server's own credentials, ${observation.code === 'CredentialsExposed' ? `${BY_HAND}, and ` : ''}remove the accounts, bindings and tokens at that path that you do not know. Then mark this as done.`
        : 'Bring the control plane back or reattach its data, and follow the finding that then appears for it. Or purge the data, under Retained data.';
      findings.push(findingOf(subject, { ...observation, remedy: observation.remedy ?? remedy }));
    }
  }
  if (fleet.exposureRecords.get(resolutionRef(clusterPath))) {
    const message = `The resolution of the cluster path "${clusterPath}" is running, or was interrupted.`;
    const subject = { kind: 'Claim', namespace: '', name: clusterPath } as const;
    findings.push(findingOf(subject, { code: 'ResolutionUnfinished', clusterPath, message }));
  }
  return findings;
}

function observationsAt(
  clusterPath: string,
  fleet: Fleet,
  isReportedAlready: (cause: ExposureCause) => boolean = () => false,
): Observation[] {
  const record = fleet.exposureRecords.get(exposureRef(clusterPath));
  if (!record) return [];
  const exposure = readRecord(EXPOSURE_FORMAT, record);
  if (!exposure) {
    const message = `Its credentials were exposed, and this release cannot read the ConfigMap ${keyOf(record.metadata)} that says how.`;
    const remedy = 'Rotate the credentials. A platform admin can then delete that ConfigMap.';
    return [{ code: 'CredentialsExposed', clusterPath, message, remedy }];
  }
  if (exposure.rotatedAt) return [{ code: 'CredentialsUnreviewed', clusterPath, message: reviewMessage(exposure) }];
  const hows = new Set(exposure.causes.filter((cause) => !isReportedAlready(cause)).map(({ code }) => HOW[code]));
  const message = `${[...hows].join(' ')} The credentials of "${clusterPath}" have not been rotated since.`;
  return hows.size > 0 ? [{ code: 'CredentialsExposed', clusterPath, message }] : [];
}

function reviewMessage({ waysIn }: Exposure): string {
  const found =
    waysIn === undefined
      ? 'The accounts and bindings inside it could not be listed.'
      : `It holds ${waysIn === 0 ? 'no object' : plural(waysIn, 'object')} that can let someone in.`;
  return `Its credentials were rotated after someone else had them, and could read its Secrets. ${found}`;
}
