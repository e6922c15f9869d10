import { resolveUrl, writtenUrl } from '../endpoints/urls';
import type { Fleet } from '../fleet/fleet';
import type { PolicyRule, RoleBinding } from '../kube/core';
import { manifestYaml } from '../kube/manifest';
import { compareText, keyOf, type Ref } from '../kube/object';
import { NAMESPACES, typeMeta } from '../kube/resources';
import { managementNamespace } from '../names/operator';
import { pathOf } from '../schemas/control-plane';
import { CONTROL_PLANES, KPLANE_GROUP } from '../schemas/kinds';
import type { AccessGain, Review, ObjectPlace } from './api';
import { fleetAfter } from './checks/guards';
import { byId, idOf, isControlPlane, isEndpoint, portable, without, type Layout, type TenantObject } from './layout';
import type { Plan } from './plan';
import { boundRules, type Survey } from './survey';

export function reviewOf(survey: Survey, { from, to, placements }: Plan): Review {
  const [now, then] = [fleetAfter(survey, { from, to: from }), fleetAfter(survey, { from, to })];
  const arriving = byId(without(to.objects, from.objects));
  const changes = placements.flatMap(({ object, namespaces }) =>
    namespaces.flatMap((namespace) => {
      const copy = arriving.get(idOf(portable(object, namespace)));
      if (!copy) return [];
      const after = placeOf(copy, then);
      if (isControlPlane(copy)) after.managementNamespace = managementNamespace(copy.metadata, survey.naming).value;
      return { kind: object.kind ?? '', name: object.metadata.name, before: placeOf(object, now), after };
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

function placeOf(object: TenantObject, fleet: Fleet): ObjectPlace {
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

const covers = (list: string[] | undefined, ...wanted: string[]): boolean =>
  list?.some((entry) => entry === '*' || wanted.includes(entry)) ?? false;

/** Kubernetes' own controllers hold wide roles on every cluster, and would bury the bindings that matter. */
const isBuiltIn = ({ metadata }: RoleBinding): boolean =>
  metadata.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults' && metadata.name.startsWith('system:');

function accessGains(survey: Survey, targets: Set<string>): AccessGain[] {
  return boundRules(survey).flatMap(({ binding, rules: all }) => {
    const { metadata, roleRef, subjects = [] } = binding;
    const { namespace } = metadata;
    if ((namespace && !targets.has(namespace)) || isBuiltIn(binding) || subjects.length === 0) return [];

    const rules = all.filter(({ apiGroups }) => covers(apiGroups, KPLANE_GROUP));
    const direct = rules.filter(({ resources }) => covers(resources, CONTROL_PLANES.plural));
    const kubeconfig = rules.filter(
      ({ resources, verbs }) => covers(resources, 'controlplanes/kubeconfig', '*/kubeconfig') && covers(verbs, 'get'),
    );
    if (direct.length + kubeconfig.length === 0) return [];
    return {
      binding: metadata.name,
      role: roleRef.name,
      namespace,
      subjects: subjects.map((subject) => `${subject.kind} ${keyOf(subject)}`),
      verbs: [...new Set(direct.flatMap(({ verbs }) => verbs))],
      kubeconfig: kubeconfig.length > 0,
      names: namesOf([...direct, ...kubeconfig]),
    };
  });
}

function namesOf(rules: PolicyRule[]): string[] | undefined {
  const limited = rules.every(({ resourceNames }) => resourceNames?.length);
  return limited ? [...new Set(rules.flatMap(({ resourceNames = [] }) => resourceNames))] : undefined;
}
