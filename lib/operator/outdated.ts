import { resolveUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import type { KubeObject } from '../kube/object';
import type { Store } from '../kube/store';
import { hash8 } from '../names/parts';
import { pathOf, readyCondition, targetOf } from '../schemas/control-plane';
import type { ControlPlane, Registration } from '../schemas/kplane';
import { resolveRegistration } from './registrations';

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
