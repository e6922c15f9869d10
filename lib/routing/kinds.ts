import { GATEWAY_GROUP, type BackendTlsPolicy } from '../gateway/kinds';
import type { KubeObject } from '../kube/object';
import { resource } from '../kube/resources';

/* The kinds that only routing reads. */

export interface ServicePort {
  name?: string;
  port: number;
}

export interface Service extends KubeObject {
  spec?: { type?: string; ports?: ServicePort[] };
}

export interface EndpointSlice extends KubeObject {
  addressType: string;
  endpoints?: { addresses: string[]; conditions?: { ready?: boolean } }[] | null;
  ports?: { name?: string }[] | null;
}

export interface IngressBackend {
  service?: { name: string; port?: { name?: string; number?: number } };
}

export interface Ingress extends KubeObject {
  spec?: {
    defaultBackend?: IngressBackend;
    tls?: { hosts?: string[] }[];
    rules?: { host?: string; http?: { paths: { path?: string; pathType: string; backend: IngressBackend }[] } }[];
  };
}

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

export const CORE_SERVICES = resource<Service>('v1', 'Service', 'services');
export const ENDPOINT_SLICES = resource<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice', 'endpointslices');
export const INGRESSES = resource<Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const TLS_POLICIES = resource<BackendTlsPolicy>(`${GATEWAY_GROUP}/v1`, 'BackendTLSPolicy', 'backendtlspolicies');
