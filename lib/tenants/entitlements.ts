import type { Entitlement } from '../access/api';
import { LEVELS, permissionsFor } from '../access/levels';
import type { PolicyRule, RoleBinding } from '../kube/core';
import type { Permission } from '../rbac/permissions';
import { sourceOf } from './copies';
import { plainSubject, subjectsOf } from './subjects';

export const covers = (listed: string[] | undefined, ...wanted: string[]): boolean =>
  listed?.some((each) => each === '*' || wanted.includes(each)) ?? false;

/** The rules that give a permission, whatever names they are limited to. */
function rulesGiving(rules: PolicyRule[], { verb, group, resource, subresource }: Permission): PolicyRule[] {
  return rules.filter(
    (rule) =>
      covers(rule.verbs, verb) &&
      covers(rule.apiGroups, group) &&
      covers(rule.resources, `${resource}/${subresource}`, `*/${subresource}`),
  );
}

/**
 * Who can get in through one binding. This only explains: the API server is the judge, and may have authorizers beside
 * RBAC. With `name`, it is about that control plane alone.
 */
export function entitlementsOf(binding: RoleBinding, rules: PolicyRule[], name?: string): Entitlement[] {
  const relevant = rules.filter(({ resourceNames }) => !name || !resourceNames?.length || resourceNames.includes(name));
  for (const level of LEVELS.toReversed()) {
    const giving = rulesGiving(relevant, permissionsFor(level, {})[0]);
    if (giving.length === 0) continue;
    const only = giving.every(({ resourceNames }) => resourceNames?.length)
      ? giving.flatMap(({ resourceNames }) => resourceNames ?? [])
      : undefined;
    const { metadata, roleRef } = binding;
    const origin = {
      level,
      role: roleRef.name,
      binding: metadata.name,
      namespace: metadata.namespace,
      inheritedFrom: sourceOf(binding),
      only,
    };
    return subjectsOf(binding).map((subject) => ({ subject: plainSubject(subject), ...origin }));
  }
  return [];
}
