import type { Fleet } from '../fleet/fleet';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT } from '../kplane';
import { labelFault } from '../kube/dns';
import type { Store } from '../kube/store';
import { isEditUnreported, readyCondition } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import type { Explanation } from './api';
import { isControlPlaneOutdated, type KubeconfigRecord } from './outdated';

/** By its Lease. */
export type OperatorState = 'running' | 'stopped' | 'migrating' | 'unknown';

const LOG = `kubectl -n ${KPLANE_NAMESPACE} logs deployment/${OPERATOR_DEPLOYMENT}`;

/** Why the operator may not have done something. It writes neither a status nor an Event for most failures. */
export function silenceRemedy(operator: OperatorState): string {
  return {
    running: `The operator is running, and reports most failures only in its log. If this lasts, a platform admin can read that: ${LOG}`,
    stopped: 'The operator is not running. Ask a platform admin to start it.',
    migrating: 'A migration has stopped the operator, and starts it again when it ends.',
    unknown: `The operator may be stopped, or failing without saying so. If this lasts, a platform admin can read its log: ${LOG}`,
  }[operator];
}

/** Set when a control plane's conditions are missing, or tell of an earlier state than the present one. */
export function explainSilence(
  controlPlane: ControlPlane,
  fleet: Fleet,
  kubeconfigs: Store<KubeconfigRecord>,
  operator: OperatorState,
): Explanation | undefined {
  const meaning = controlPlane.metadata.deletionTimestamp ? undefined : unreported(controlPlane, fleet, kubeconfigs);
  return meaning ? { meaning, remedy: obstacleTo(controlPlane, fleet) ?? silenceRemedy(operator) } : undefined;
}

function unreported(
  controlPlane: ControlPlane,
  fleet: Fleet,
  kubeconfigs: Store<KubeconfigRecord>,
): string | undefined {
  const ready = readyCondition(controlPlane);
  if (!ready) return 'The operator has not reported on this control plane yet.';
  if (isEditUnreported(controlPlane)) return 'The operator has not reported since this control plane was last edited.';
  if (ready.reason === 'EndpointPending' && fleet.endpointOf(controlPlane)?.spec.endpoint)
    return 'Its Endpoint is there now, and the operator has not reported since.';
  if (isControlPlaneOutdated(controlPlane, fleet, kubeconfigs))
    return 'Its Endpoint or class has changed, and the operator has not caught up. Its kubeconfig may have the old URL.';
  return undefined;
}

function obstacleTo(controlPlane: ControlPlane, fleet: Fleet): string | undefined {
  const name = fleet.managementNamespaceOf(controlPlane);
  const fault = labelFault(name);
  if (fault)
    return `The operator cannot make the namespace "${name}", which ${fault}. Create it again under another name.`;
  return fleet.namespaces.get({ name })?.metadata.deletionTimestamp
    ? `The namespace "${name}" is still being deleted. The operator goes on by itself once that has gone.`
    : undefined;
}
