import { URL_KINDS } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { guard, type Guarded } from '../guards/guard';
import { compareText, type Ref } from '../kube/object';
import type { Store } from '../kube/store';
import type { KubeconfigRecord } from '../operator/outdated';
import { FINDING_CODES, findingCodeOf } from '../problems/catalogue';
import type { Network } from '../routing/network';
import { requestTo, resolveRequest, urlOf } from '../routing/resolution';
import { pathOf } from '../schemas/control-plane';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { findingOf, type Finding, type Observation } from './finding';
import { FIX_FOR, planRepair, type Situation } from './fixes';
import { exposureObservations, leaksOf, registrationLeaks, type Leak } from './leaks';
import { classObservations } from './rules/classes';
import { expiryObservations } from './rules/expiry';
import { deletionObservations, kubeconfigObservations, namingObservations } from './rules/lifecycle';
import { remedyForSide } from './rules/sides';
import { sizeObservations } from './rules/size';
import { snapshotObservations } from './rules/snapshots';
import { trafficObservations, type Resolutions } from './rules/traffic';

export interface AuditInputs {
  network: Network;
  kubeconfigs: Store<KubeconfigRecord>;
  /** How many members can write with kubectl while the admission webhook is off. */
  unguardedMembers(): number;
}

export interface Examination extends Situation {
  /** When a finding will appear even if no object changes. */
  dueAt: number;
  leaks: Leak[];
}

/** Everything that is wrong with one control plane, with one finding for each code. */
export function examine(controlPlane: ControlPlane, { network, kubeconfigs }: AuditInputs, now: number): Examination {
  const { fleet } = network;
  const { namespace = '', name } = controlPlane.metadata;
  const resolutions = resolutionsOf(controlPlane, network);
  const observations = [
    ...guardObservations(controlPlane, fleet),
    ...classObservations(controlPlane, fleet),
    ...registrationsOf(controlPlane.metadata, network).flatMap((each) => registrationObservations(each, network)),
    ...trafficObservations(controlPlane, resolutions, network),
    ...deletionObservations(controlPlane),
    ...expiryObservations(controlPlane, network, now),
    ...snapshotObservations(controlPlane, fleet),
    ...sizeObservations(controlPlane, fleet),
    ...kubeconfigObservations(controlPlane, kubeconfigs),
    ...namingObservations(controlPlane, fleet),
  ];
  const leaks = [
    ...leaksOf(controlPlane, resolutions, observations, network),
    ...registrationLeaks(controlPlane.metadata, network),
  ];
  observations.push(...exposureObservations(controlPlane, observations, network));
  const isPending = ({ from }: Observation): boolean => from !== undefined && from > now;
  const due = observations.filter((observation) => !isPending(observation));
  const findings = firstOfEachCode(due).map((each) =>
    findingOf(
      { kind: 'ControlPlane', namespace, name },
      { ...each, remedy: each.remedy ?? remedyForSide(each.code, controlPlane, fleet) },
    ),
  );

  const situation = { controlPlane, resolutions, findings };
  const withFix = (finding: Finding): Finding => {
    const fix = FIX_FOR[finding.code];
    return fix && planRepair(fix, situation, network) ? { ...finding, fix } : finding;
  };
  const dueAt = Math.min(...observations.filter(isPending).map(({ from = Infinity }) => from));
  return { ...situation, findings: findings.map(withFix), dueAt, leaks };
}

/** A Registration whose control plane does not exist gets findings of its own. */
export function examineStrays(target: Ref, network: Network): Finding[] {
  return registrationsOf(target, network).flatMap((registration) => {
    const { namespace = '', name } = registration.metadata;
    const observations = firstOfEachCode(registrationObservations(registration, network));
    return observations.map((each) => findingOf({ kind: 'ControlPlaneRegistration', namespace, name }, each));
  });
}

function resolutionsOf(controlPlane: ControlPlane, network: Network): Resolutions {
  const resolutions: Resolutions = {};
  for (const kind of URL_KINDS) {
    const request = requestTo(urlOf(controlPlane, kind, network)?.url);
    if (request) resolutions[kind] = resolveRequest(request, network, controlPlane);
  }
  return resolutions;
}

/** Sorted, so that every replica words a finding the same way. */
function registrationsOf(target: Ref, { fleet }: Network): Registration[] {
  return fleet.registrationsOf(target).sort((a, b) => compareText(a.metadata.name, b.metadata.name));
}

function registrationObservations(registration: Registration, { fleet }: Network): Observation[] {
  return guardObservations(registration, fleet, `Registration "${registration.metadata.name}": `);
}

function firstOfEachCode(observations: Observation[]): Observation[] {
  if (observations.length === 0) return [];
  return FINDING_CODES.flatMap((code) => observations.find((observation) => observation.code === code) ?? []);
}

/** What the guards would have refused, had the object come through Planedeck. */
function guardObservations(object: Guarded, fleet: Fleet, prefix = ''): Observation[] {
  const problems = guard({ action: 'inspect', object }, fleet);
  const destroys = problems.some(({ code }) => code === 'DestroyOnSharedPath');
  return problems.flatMap((problem) => {
    const code = findingCodeOf(problem.code);
    const warning = destroys && problem.field === 'clusterPath' ? ' Its deletion policy is Destroy.' : '';
    const isResolvable = code === 'ClusterPathShared' || code === 'ReservedClusterPath';
    const clusterPath = isResolvable ? pathOf(object as ControlPlane) : undefined;
    return code ? { code, message: prefix + problem.message + warning, clusterPath } : [];
  });
}
