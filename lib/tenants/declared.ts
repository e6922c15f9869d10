import { groupBy } from '../group-by';
import type { RoleBinding } from '../kube/core';
import { memoize } from '../memoize';
import type { Details, MemberSubject } from './api';
import { detailsOf } from './details';
import { DECLARED_BY_LABEL, type DeclaredMember, type Organisation } from './organisation';
import { newSubject } from './requests';
import { memberBinding, memberRoleOf, plainSubject, subjectsOf } from './subjects';

/** The organisation or one of its projects, as an Organisation object asks for it. */
export interface DeclaredTenant {
  name: string;
  parent?: string;
  /** Null is no limit, and undefined leaves it to the parent's owners. */
  quota?: number | null;
  /** Undefined, for a project that declares none, leaves them to its owners. */
  details?: Details;
  members: DeclaredMember[];
  adopt: boolean;
  /** Where in the object it is. */
  field: string;
}

/** In the order of the object, the organisation first. */
export function listedTenants({ metadata: { name }, spec }: Organisation): DeclaredTenant[] {
  const { quota = null, members = [], projects = [], adopt = false } = spec;
  return [
    { name, quota, details: detailsOf(spec) ?? {}, members, adopt, field: 'spec' },
    ...projects.map((project, index) => ({
      name: project.name,
      quota: project.quota,
      details: detailsOf(project),
      parent: project.parent ?? name,
      members: project.members ?? [],
      adopt: project.adopt ?? adopt,
      field: `spec.projects.${index}`,
    })),
  ];
}

/** By name, parents first. A project whose parents do not lead to the organisation is left out. */
export const declaredTenants = memoize((organisation: Organisation): Map<string, DeclaredTenant> => {
  const byParent = groupBy(listedTenants(organisation), ({ parent }) => parent);
  const found = new Map(byParent.get(undefined)?.map((top) => [top.name, top]));
  for (const name of found.keys())
    for (const child of byParent.get(name) ?? []) if (!found.has(child.name)) found.set(child.name, child);
  return found;
});

export function declaredBindings(organisation: string, { name, members }: DeclaredTenant): RoleBinding[] {
  const bindings = members.map((member) => {
    const { metadata, ...binding } = memberBinding(name, plainSubject(member), member.role);
    return { ...binding, metadata: { ...metadata, labels: { ...metadata.labels, [DECLARED_BY_LABEL]: organisation } } };
  });
  return [...new Map(bindings.map((binding) => [binding.metadata.name, binding])).values()];
}

/** Why an Organisation cannot name this subject, although a RoleBinding may. */
export function subjectFault({ kind, name, namespace }: MemberSubject): string | undefined {
  const [issue] = newSubject.safeParse({ kind, name, namespace }).error?.issues ?? [];
  if (issue) return `${issue.path.join('.')} ${issue.message}`;
  return name === name.trim() ? undefined : 'name has a space around it';
}

/** Whether an Organisation made this binding. Its label is not enough, since that comes along when someone copies one. */
export function isDeclaredBinding(binding: RoleBinding): boolean {
  const { name, namespace = '', labels } = binding.metadata;
  if (labels?.[DECLARED_BY_LABEL] === undefined) return false;
  const [role, [subject, ...others]] = [memberRoleOf(binding), subjectsOf(binding)];
  if (!role || !subject || others.length > 0 || subjectFault(plainSubject(subject))) return false;
  return name === memberBinding(namespace, plainSubject(subject), role).metadata.name;
}

export const readOnlyReason = (what: string, organisation: string): string =>
  `${what} is declared in the Organisation ${organisation}, so a change here would be undone. Ask a platform admin to change that object.`;
