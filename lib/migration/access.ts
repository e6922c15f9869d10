import type { PolicyRule, RoleBinding } from '../kube/core';
import { keyOf } from '../kube/object';
import { CONTROL_PLANES, KPLANE_GROUP } from '../schemas/kinds';
import type { AccessGain } from './api';
import type { Survey } from './survey';

const covers = (list: string[] | undefined, ...wanted: string[]): boolean =>
  list?.some((entry) => entry === '*' || wanted.includes(entry)) ?? false;

/** Kubernetes' own controllers hold wide roles on every cluster, and would bury the bindings that matter. */
const isBuiltIn = ({ metadata }: RoleBinding): boolean =>
  metadata.labels?.['kubernetes.io/bootstrapping'] === 'rbac-defaults' && metadata.name.startsWith('system:');

export function accessGains(
  { roles, bindings }: Pick<Survey, 'roles' | 'bindings'>,
  targets: Set<string>,
): AccessGain[] {
  const rulesByRole = new Map(roles.map(({ metadata, rules }) => [keyOf(metadata), rules ?? []]));
  return bindings.flatMap((binding) => {
    const { metadata, roleRef, subjects = [] } = binding;
    const { namespace } = metadata;
    if ((namespace && !targets.has(namespace)) || isBuiltIn(binding) || subjects.length === 0) return [];

    const role = keyOf({ namespace: roleRef.kind === 'Role' ? namespace : undefined, name: roleRef.name });
    const rules = (rulesByRole.get(role) ?? []).filter(({ apiGroups }) => covers(apiGroups, KPLANE_GROUP));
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
