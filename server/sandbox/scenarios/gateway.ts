import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { TIMEOUTS_ANNOTATION } from '@/lib/gateway/timeouts';
import { DEFAULT_BACKEND } from '@/lib/kplane';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import { NAMESPACES, type Resource } from '@/lib/kube/resources';
import { CORE_SERVICES, ENDPOINT_SLICES, SERVICE_NAME_LABEL, TLS_POLICIES } from '@/lib/routing/kinds';
import { buildCrd } from '@/lib/schemas/crd';
import { CLASSES } from '@/lib/schemas/kinds';
import type { Scope } from '@/lib/schemas/scope';
import type { Seeding } from '../seed';

function unvalidated(kind: Resource, scope: Scope): CustomResourceDefinition {
  const crd = buildCrd(kind, scope, { type: 'object', 'x-kubernetes-preserve-unknown-fields': true });
  // A CRD in a k8s.io group is refused without this annotation.
  return {
    ...crd,
    metadata: { ...crd.metadata, annotations: { 'api-approved.kubernetes.io': 'unapproved, sandbox only' } },
  };
}

/** Gateway API's kinds without their schemas: enough to hold real routes and grants. No gateway serves them. */
export const SANDBOX_GATEWAY_CRDS = [
  unvalidated(GATEWAY_CLASSES, 'Cluster'),
  ...[GATEWAYS, HTTP_ROUTES, GRANTS, TLS_POLICIES].map((kind) => unvalidated(kind, 'Namespaced')),
];

export const GATEWAY_CLASS_NAME = 'production';

const GATEWAY = { namespace: 'gateway-system', name: 'kplane' };
const DOMAIN = 'clusters.example.com';

/** A Gateway, the shared API server's Service behind it, and a class that uses them. */
export async function seedGateway({ add }: Seeding): Promise<void> {
  for (const name of [GATEWAY.namespace, DEFAULT_BACKEND.namespace]) await add(NAMESPACES, { metadata: { name } });

  const gatewayClass = {
    metadata: { name: 'sandbox', annotations: { [TIMEOUTS_ANNOTATION]: 'true' } },
    spec: { controllerName: 'planedeck.dev/sandbox' },
  };
  await add(GATEWAY_CLASSES, gatewayClass);
  const listener = {
    name: 'https',
    protocol: 'HTTPS',
    port: 443,
    hostname: `*.${DOMAIN}`,
    allowedRoutes: { namespaces: { from: 'All' } },
  };
  await add(GATEWAYS, {
    metadata: GATEWAY,
    spec: { gatewayClassName: gatewayClass.metadata.name, listeners: [listener] },
  });

  const { namespace, name, port } = DEFAULT_BACKEND;
  const service = { metadata: { namespace, name }, spec: { ports: [{ name: 'https', port }] } };
  await add(CORE_SERVICES, service);
  // No pod runs here and a slice may not hold a loopback address, so this one is from a range kept for examples.
  await add(ENDPOINT_SLICES, {
    metadata: { namespace, name, labels: { [SERVICE_NAME_LABEL]: name } },
    addressType: 'IPv4',
    ports: service.spec.ports,
    endpoints: [{ addresses: ['192.0.2.10'] }],
  });
  const validation = { hostname: `${name}.${namespace}.svc`, wellKnownCACertificates: 'System' };
  await add(TLS_POLICIES, {
    metadata: { namespace, name },
    spec: { targetRefs: [{ group: '', kind: 'Service', name }], validation },
  });

  const gateway = { parentRef: GATEWAY, hostnameTemplate: `{{.Name}}.${DOMAIN}` };
  await add(CLASSES, {
    metadata: { name: GATEWAY_CLASS_NAME },
    spec: { deletionPolicy: 'Retain', modesAllowed: ['Virtual'], gateway },
  });
}
