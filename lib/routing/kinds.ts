import type * as k8s from '@kubernetes/client-node';
import { GATEWAY_GROUP, type BackendTlsPolicy } from '../gateway/kinds';
import type { BuiltIn, Json } from '../kube/object';
import { resource } from '../kube/resources';

/* The kinds that only routing reads. */

export type Service = BuiltIn<k8s.V1Service>;
export type ServicePort = Json<k8s.V1ServicePort>;
export type Ingress = BuiltIn<k8s.V1Ingress>;
export type IngressBackend = Json<k8s.V1IngressBackend>;
/** The API server sends null for a slice without endpoints, which the library's type does not allow for. */
export type EndpointSlice = BuiltIn<Omit<k8s.V1EndpointSlice, 'endpoints'>> & {
  endpoints?: Json<k8s.V1Endpoint>[] | null;
};

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export const CORE_SERVICES = resource<Service>('v1', 'Service', 'services');
export const ENDPOINT_SLICES = resource<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices');
export const INGRESSES = resource<Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const TLS_POLICIES = resource<BackendTlsPolicy>(`${GATEWAY_GROUP}/v1`, 'BackendTLSPolicy', 'backendtlspolicies');
