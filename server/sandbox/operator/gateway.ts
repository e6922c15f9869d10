import { buildEndpoint, buildRoute } from '@/lib/endpoints/managed';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import type { KubeObject } from '@/lib/kube/object';
import { operatorHostname } from '@/lib/names/hostname';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ClassGateway, ControlPlane } from '@/lib/schemas/kplane';
import type { KubeClient } from '../../kube/client';
import { ignoring } from '../../kube/errors';

/**
 * Makes an Endpoint and a route, once, and sets endpointRef. It makes no grant, takes a hostname that is in use, and
 * lets impersonation through.
 */
export async function expose(client: KubeClient, controlPlane: ControlPlane, gateway: ClassGateway): Promise<void> {
  const { metadata } = controlPlane;
  const hostname = operatorHostname(gateway.hostnameTemplate, metadata.name);
  if ('fault' in hostname) throw new Error(`The hostname template ${hostname.fault}.`);

  const exposure = { gateway, hostname: hostname.value };
  const endpoint = unmanaged(buildEndpoint(controlPlane, exposure));
  const route = unmanaged(buildRoute(controlPlane, exposure));
  const rules = route.spec.rules?.slice(0, 1).map(({ matches, filters, backendRefs }) => ({
    matches,
    filters: filters?.filter(({ type }) => type === 'URLRewrite'),
    backendRefs,
  }));
  await client.create(ENDPOINTS, endpoint).catch(ignoring(409));
  await client.create(HTTP_ROUTES, { ...route, spec: { ...route.spec, rules } }).catch(ignoring(409));
  await client.patch(CONTROL_PLANES, metadata, { spec: { endpointRef: { name: endpoint.metadata.name } } });
}

/** Without the label by which Planedeck would take it for its own. */
export function unmanaged<T extends KubeObject>(object: T): T {
  return { ...object, metadata: { ...object.metadata, labels: undefined } };
}
