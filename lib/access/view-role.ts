import type { PolicyRule } from '../kube/core';
import type { Resource } from '../kube/resources';
import { isSecrets, READ_VERBS, READABLE_SUBRESOURCES } from './request';

export const VIEW_ROLE = 'planedeck:view';

/**
 * The rules of the level `view`. RBAC cannot say "all but Secrets", kplane's own `view` is empty, and a wildcard would
 * take in subresources such as a virtual machine's console. So every type is named.
 */
export function viewRules(types: readonly Pick<Resource, 'group' | 'plural'>[]): PolicyRule[] {
  const groups = new Map<string, Set<string>>();
  for (const { group, plural } of types) {
    // A tenant's own API server chooses these words.
    if (isSecrets({ group, resource: plural }) || /[*/]/.test(group + plural)) continue;
    groups.set(group, (groups.get(group) ?? new Set()).add(plural));
  }
  const withSubresources = (plural: string): string[] => [
    plural,
    ...READABLE_SUBRESOURCES.map((each) => `${plural}/${each}`),
  ];
  return [...groups].map(([group, plurals]) => ({
    apiGroups: [group],
    resources: [...plurals].flatMap(withSubresources),
    verbs: READ_VERBS,
  }));
}
