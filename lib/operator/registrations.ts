import { writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import type { SecretReference } from '../schemas/common';
import type { ControlPlane, Registration } from '../schemas/kplane';
import type { RegistrationRouting, Target } from './api';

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
