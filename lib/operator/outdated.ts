import { resolveUrl, writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { KPLANE_NAMESPACE, OPERATOR_DEPLOYMENT } from '../kplane';
import { labelFault } from '../kube/dns';
import { WAKE_ANNOTATION } from '../kube/manifest';
import type { KubeObject } from '../kube/object';
import type { Store } from '../kube/store';
import { hash8 } from '../names/parts';
import type { SecretReference } from '../schemas/common';
import { isEditUnreported, pathOf, readyCondition, targetOf } from '../schemas/control-plane';
import type { ControlPlane, Registration } from '../schemas/kplane';
import type { Explanation, RegistrationRouting, Target } from './api';

/*
 * kplane's operator reconciles an object when that object changes, and otherwise every ten hours. These rules tell
 * when what it last wrote no longer follows from the object's neighbours.
 */

/** All that is kept of a kubeconfig Secret. */
export interface KubeconfigRecord extends KubeObject {
  expiresAt?: number;
  /** The `hash8` of each kubeconfig's server. */
  servers?: { internal: string; external: string };
}

/** False after an edit, and for a status that a migration restored: the operator then has a reconcile to come. */
export function isSpecReported({ metadata, status }: ControlPlane | Registration): boolean {
  return status?.observedGeneration !== undefined && status.observedGeneration === metadata.generation;
}

/** One that has lost its class or Endpoint is not outdated: a reconcile would only withdraw a working kubeconfig. */
export function isControlPlaneOutdated(
  controlPlane: ControlPlane,
  fleet: Fleet,
  kubeconfigs: Store<KubeconfigRecord>,
): boolean {
  const { spec, status } = controlPlane;
  const itsClass = fleet.classOf(controlPlane);
  const ready = readyCondition(controlPlane);
  if (spec.classRef?.name && !itsClass) return false;
  if (ready?.reason === 'ClassNotFound') return true;

  const endpoint = fleet.endpointOf(controlPlane);
  if (ready?.status !== 'True' || !endpoint) return false;
  const target = { clusterPath: pathOf(controlPlane), hasGateway: itsClass?.spec.gateway !== undefined };
  const [internal, external] = [resolveUrl(endpoint, 'internal', target), resolveUrl(endpoint, 'external', target)];
  if (!internal?.url || !external?.url) return false;
  if (internal.url !== status?.endpoint) return true;

  const { namespace, name = '' } = status.kubeconfigSecretRef ?? {};
  const issued = kubeconfigs.get({ namespace, name })?.servers;
  // A Secret with another internal URL is not the one that this status reports, and says nothing.
  return issued?.internal === hash8(internal.url) && issued.external !== hash8(external.url);
}

export function controlPlaneOf(registration: Registration, fleet: Fleet): ControlPlane | undefined {
  return fleet.controlPlanes.get(targetOf(registration));
}

export function isRegistrationOutdated(registration: Registration, fleet: Fleet): boolean {
  const reason = readyCondition(registration)?.reason;
  if (!reason || !registration.spec.controlPlaneRef.name) return false;
  const controlPlane = controlPlaneOf(registration, fleet);
  if (!controlPlane) return reason !== 'ControlPlaneNotFound';
  if (reason === 'ControlPlaneNotFound') return true;
  const { current, resolved } = resolveRegistration(registration, controlPlane, fleet);
  if (!current.endpoint || !current.secret) return false;
  return current.endpoint !== resolved.endpoint || current.secret !== resolved.secret;
}

const secretName = (ref?: SecretReference): string | undefined =>
  ref?.name ? [ref.namespace, ref.name].filter(Boolean).join('/') : undefined;

export function resolveRegistration(
  registration: Registration,
  controlPlane: ControlPlane,
  fleet: Fleet,
): RegistrationRouting {
  const { metadata, spec, status = {} } = registration;
  const { source, endpoint } = endpointFor(registration, controlPlane, fleet);
  const current = {
    endpoint,
    secret: secretName(spec.kubeconfigSecretRef ?? controlPlane.status?.kubeconfigSecretRef),
  };
  const resolved = { endpoint: status.resolvedEndpoint, secret: secretName(status.resolvedKubeconfigSecretRef) };
  const differs = (field: keyof Target): boolean => Boolean(resolved[field]) && resolved[field] !== current[field];
  return { name: metadata.name, source, resolved, current, stale: differs('endpoint') || differs('secret') };
}

function endpointFor(
  registration: Registration,
  controlPlane: ControlPlane,
  fleet: Fleet,
): { source: string; endpoint?: string } {
  const externalOf = (object: Registration | ControlPlane): string | undefined => {
    const endpoint = fleet.endpointOf(object);
    return endpoint && writtenUrl(endpoint, 'external')?.written;
  };
  if (registration.spec.endpointRef) return { source: 'its own endpointRef', endpoint: externalOf(registration) };
  const { endpoint } = controlPlane.status ?? {};
  return endpoint
    ? { source: "the control plane's status.endpoint", endpoint }
    : { source: "the control plane's endpointRef", endpoint: externalOf(controlPlane) };
}

/** The operator's cache can lag behind the first attempt. One that ignores three is failing, and more would not help. */
const MAX_ATTEMPTS = 3;

/** The annotation's next value, or undefined once the attempts for these inputs are used up. */
export function nextWake(
  { metadata }: KubeObject,
  inputs: (KubeObject | undefined)[],
): { value: string; attempt: number } | undefined {
  const state = hash8(inputs.map((input) => input?.metadata.resourceVersion).join());
  const [last, made] = metadata.annotations?.[WAKE_ANNOTATION]?.split('-') ?? [];
  const attempt = last === state && /^\d+$/.test(made ?? '') ? Number(made) + 1 : 1;
  return attempt <= MAX_ATTEMPTS ? { value: `${state}-${attempt}`, attempt } : undefined;
}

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
