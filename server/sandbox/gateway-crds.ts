import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import type { CustomResourceDefinition } from '@/lib/kube/core';
import type { Resource } from '@/lib/kube/resources';
import { TLS_POLICIES } from '@/lib/routing/kinds';
import { buildCrd } from '@/lib/schemas/crd';
import type { Scope } from '@/lib/schemas/scope';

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
