import { isHeldBy } from '../../claims/claim';
import { EXPOSURE_FORMAT, exposureRef, resolutionRef, type Exposure, type ExposureCause } from '../../claims/exposure';
import type { Fleet } from '../../fleet/fleet';
import { keyOf } from '../../kube/object';
import { RESERVED_PATHS } from '../../names/cluster-path';
import { plural } from '../../numbers';
import type { Network } from '../../routing/network';
import { pathOf } from '../../schemas/control-plane';
import type { ControlPlane } from '../../schemas/kplane';
import { readRecord } from '../../state';
import { findingOf, type Finding, type Observation } from '../finding';
import { stillUsesHost } from '../leaks';

/* What is left to do after a path's credentials have been in other hands. */

const HOW: Record<ExposureCause['code'], string> = {
  ClusterPathShared: 'Another control plane has used its cluster path.',
  ReservedClusterPath: 'A control plane has used this path, which is reserved for the shared API server.',
  EndpointPathMismatch: "Another control plane's Endpoint has led to its cluster path.",
  ManagementNamespaceShared: 'Its kubeconfig has been kept in a namespace that was not its own alone.',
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
        : 'Bring the control plane back or reattach its data, and follow the finding that it then has. Or purge the data, under Retained data.';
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
