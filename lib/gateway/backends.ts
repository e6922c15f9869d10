import { compareAge, type Ref } from '../kube/object';
import {
  GATEWAY_GROUP,
  HTTP_ROUTES,
  type BackendRef,
  type BackendTlsPolicy,
  type HttpRoute,
  type ReferenceGrant,
} from './kinds';
import { rulesOf } from './precedence';

export interface ServiceRef extends Ref {
  namespace: string;
  /** A number, or for an Ingress perhaps a name. */
  port?: number | string;
}

export function isService({ group = '', kind = 'Service' }: { group?: string; kind?: string }): boolean {
  return group === '' && kind === 'Service';
}

export function serviceRefOf({ metadata }: HttpRoute, { namespace, name, port }: BackendRef): ServiceRef {
  return { namespace: namespace ?? metadata.namespace ?? '', name, port };
}

export function backendsOf(route: HttpRoute): BackendRef[] {
  return rulesOf(route).flatMap(({ backendRefs = [] }) => backendRefs);
}

/** One grant, beside the Service, has to match on both sides: halves of two grants do not add up. */
export function permits({ metadata, spec }: ReferenceGrant, routeNamespace: string, service: Ref): boolean {
  return (
    metadata.namespace === service.namespace &&
    spec.from.some(
      ({ group, kind, namespace }) =>
        group === GATEWAY_GROUP && kind === HTTP_ROUTES.kind && namespace === routeNamespace,
    ) &&
    spec.to.some((to) => isService(to) && (to.name ?? service.name) === service.name)
  );
}

/** A policy for the port overrides one for the whole Service. Among equals the oldest wins. */
export function governingPolicy(
  policies: BackendTlsPolicy[],
  service: Ref,
  portName: string | undefined,
): BackendTlsPolicy | undefined {
  const oldestFor = (section: string | undefined): BackendTlsPolicy | undefined =>
    policies
      .filter(({ metadata }) => metadata.namespace === service.namespace)
      .filter(({ spec }) =>
        spec.targetRefs.some((ref) => isService(ref) && ref.name === service.name && ref.sectionName === section),
      )
      .sort(compareAge)[0];
  return oldestFor(portName) ?? oldestFor(undefined);
}
