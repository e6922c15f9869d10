import { GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { objectYaml } from '@/lib/kube/manifest';
import type { KubeObject } from '@/lib/kube/object';
import { typeMeta, type Resource } from '@/lib/kube/resources';
import { permission } from '@/lib/rbac/permissions';
import type { Hop, ObjectRef, Trace } from '@/lib/routing/hop';
import { CORE_SERVICES, INGRESSES, TLS_POLICIES } from '@/lib/routing/kinds';
import type { Network } from '@/lib/routing/network';
import { ENDPOINTS } from '@/lib/schemas/kinds';
import type { Actor } from '../cluster/actor';

/** Adds each hop's YAML where the user may get that object, and otherwise drops even the reference to it. */
export async function withManifests<J extends Trace>(trace: J, network: Network, actor: Actor): Promise<J> {
  const hops = trace.hops.map(async ({ object, ...hop }): Promise<Hop> => {
    const [resource, found] = (object && lookUp(object, network)) ?? [];
    if (!resource || !found || !(await actor.can(permission('get', resource, object)))) return hop;
    return { ...hop, object, yaml: objectYaml({ ...typeMeta(resource), ...found }) };
  });
  return { ...trace, hops: await Promise.all(hops) };
}

function lookUp(ref: ObjectRef, network: Network): [Resource, KubeObject | undefined] | undefined {
  const stores = [
    [ENDPOINTS, network.fleet.endpoints],
    [HTTP_ROUTES, network.fleet.routes],
    [GATEWAYS, network.gateways],
    [GRANTS, network.grants],
    [TLS_POLICIES, network.tlsPolicies],
    [INGRESSES, network.ingresses],
    [CORE_SERVICES, network.services],
  ] as const;
  const entry = stores.find(([{ kind }]) => kind === ref.kind);
  return entry && [entry[0], entry[1].get(ref)];
}
