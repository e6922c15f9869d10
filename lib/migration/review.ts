import { resolveUrl, writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import { manifestYaml } from '../kube/manifest';
import { compareText, type Ref } from '../kube/object';
import { NAMESPACES, typeMeta } from '../kube/resources';
import { managementNamespace } from '../names/operator';
import { pathOf } from '../schemas/control-plane';
import { accessGains } from './access';
import type { Review, Standing } from './api';
import { fleetAfter } from './checks/guards';
import { byId, idOf, isControlPlane, isEndpoint, portable, without, type Layout, type TenantObject } from './layout';
import type { Plan } from './plan';
import type { Survey } from './survey';

export function reviewOf(survey: Survey, { from, to, placements }: Plan): Review {
  const [now, then] = [fleetAfter(survey, { from, to: from }), fleetAfter(survey, { from, to })];
  const arriving = byId(without(to.objects, from.objects));
  const changes = placements.flatMap(({ object, namespaces }) =>
    namespaces.flatMap((namespace) => {
      const copy = arriving.get(idOf(portable(object, namespace)));
      if (!copy) return [];
      const after = standing(copy, then);
      if (isControlPlane(copy)) after.managementNamespace = managementNamespace(copy.metadata, survey.naming).value;
      return { kind: object.kind ?? '', name: object.metadata.name, before: standing(object, now), after };
    }),
  );
  return {
    changes: changes.sort((a, b) => compareText(a.kind, b.kind) || compareText(a.name, b.name)),
    newNamespaces: to.namespaces,
    routing: {
      added: [...without(to.routes, from.routes), ...without(to.grants, survey.grants)].map(idOf),
      removed: without(from.routes, to.routes).map(idOf),
    },
    access: accessGains(survey, new Set(changes.flatMap(({ after }) => after.namespace ?? []))),
  };
}

function standing(object: TenantObject, fleet: Fleet): Standing {
  const { namespace }: Ref = object.metadata;
  if (isEndpoint(object)) return { namespace, url: writtenUrl(object, 'external')?.written };
  if (!isControlPlane(object)) return { namespace };
  const clusterPath = pathOf(object);
  const endpoint = fleet.endpointOf(object);
  const hasGateway = fleet.classOf(object)?.spec.gateway !== undefined;
  const url = (endpoint && resolveUrl(endpoint, 'external', { clusterPath, hasGateway })?.url) ?? undefined;
  return { namespace, clusterPath, managementNamespace: fleet.managementNamespaceOf(object), url };
}

/** A layout as one YAML stream for a GitOps repository. */
export function manifestsOf({ namespaces, objects, grants, routes }: Layout): string {
  const created = namespaces.map((name) => ({ ...typeMeta(NAMESPACES), metadata: { name } }));
  return [...created, ...objects, ...grants, ...routes].map(manifestYaml).join('---\n');
}
