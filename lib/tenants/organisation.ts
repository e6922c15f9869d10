import { z } from 'zod';
import { groupBy } from '../group-by';
import type { RoleBinding } from '../kube/core';
import { LABEL_LIMIT } from '../kube/dns';
import type { KubeObject } from '../kube/object';
import { resource } from '../kube/resources';
import { memoize } from '../memoize';
import type { Details, MemberSubject } from './api';
import { MEMBER_ROLES } from './kinds';
import { DETAIL_FIELDS, MAX_QUOTA, MOST_ALLOWED_CLASSES, newSubject } from './requests';
import { memberBinding, memberRoleOf, plainSubject, subjectsOf } from './subjects';
import { detailsOf } from './tree';

/* The CRD can state every rule in these schemas too. Those that it cannot are in `lib/organisations/wanted.ts`. */

const name = z
  .string()
  .max(LABEL_LIMIT)
  .regex(/^[a-z0-9]([-a-z0-9]*[a-z0-9])?$/, 'must be lower-case letters, digits and "-"');
const quota = z.int().min(0).max(MAX_QUOTA);

const memberSchema = z.strictObject({
  kind: z.enum(['User', 'Group', 'ServiceAccount']),
  name: z.string().min(1).max(512),
  namespace: name.optional().describe("A service account's namespace."),
  role: z.enum(MEMBER_ROLES),
});
export type DeclaredMember = z.infer<typeof memberSchema>;

const members = z.array(memberSchema).max(2000);

const className = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$/, 'must be lower-case letters, digits, "-" and "."');
const allowedClasses = z.array(className).max(MOST_ALLOWED_CLASSES).optional();

const projectSchema = z.strictObject({
  name: name.describe('The name of its namespace.'),
  parent: name.optional().describe('Another project in this list. The default is the organisation.'),
  quota: quota.optional().describe("Its share of its parent's quota. Without one, the parent's owners set it."),
  ...DETAIL_FIELDS,
  allowedClasses: allowedClasses.describe("The classes that it may use, out of its parent's."),
  members: members.optional(),
  adopt: z.boolean().optional().describe('Take over the namespace if it exists already.'),
});

const specSchema = z.strictObject({
  quota: quota.optional().describe('Control planes, in it and all its projects. Without one there is no limit.'),
  ...DETAIL_FIELDS,
  allowedClasses: allowedClasses.describe('The classes that it and its projects may use.'),
  members: members.optional().describe('They have the same role in every project.'),
  projects: z.array(projectSchema).max(2000).optional(),
  adopt: z.boolean().optional().describe('Take over its namespace and those of its projects if they exist already.'),
});
export type OrganisationSpec = z.infer<typeof specSchema>;

const conditionSchema = z.strictObject({
  type: z.string(),
  status: z.enum(['True', 'False']),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int(),
  lastTransitionTime: z.string(),
});

const statusSchema = z.strictObject({ observedGeneration: z.int(), conditions: z.array(conditionSchema) });
export type OrganisationStatus = z.infer<typeof statusSchema>;

export const organisationSchema = z.object({ spec: specSchema, status: statusSchema.optional() });

export interface Organisation extends KubeObject, z.infer<typeof organisationSchema> {}

/** Why the leader cannot apply it, if it has stalled. */
export const faultOf = ({ status }: Organisation): string | undefined =>
  status?.conditions.find(({ type }) => type === 'Stalled')?.message;

export const ORGANISATIONS = resource<Organisation>('planedeck.dev/v1alpha1', 'Organisation', 'organisations');

/** On a member's RoleBinding: the Organisation that asks for it, and whose removal of the member removes it. */
export const DECLARED_BY_LABEL = 'planedeck.dev/declared-by';

/** The organisation or one of its projects, as an Organisation object asks for it. */
export interface DeclaredTenant {
  name: string;
  parent?: string;
  /** Null is no limit, and undefined leaves it to the parent's owners. */
  quota?: number | null;
  /** Undefined, for a project that declares none, leaves them to its owners. */
  details?: Details;
  /** Undefined lifts a list that the object gave before, and leaves one that was set by hand. */
  allowedClasses?: string[];
  members: DeclaredMember[];
  adopt: boolean;
  /** Where in the object it is. */
  field: string;
}

/** In the order of the object, the organisation first. */
export function listedTenants({ metadata: { name }, spec }: Organisation): DeclaredTenant[] {
  const { quota = null, members = [], projects = [], adopt = false, allowedClasses } = spec;
  return [
    { name, quota, details: detailsOf(spec) ?? {}, allowedClasses, members, adopt, field: 'spec' },
    ...projects.map((project, index) => ({
      name: project.name,
      quota: project.quota,
      details: detailsOf(project),
      allowedClasses: project.allowedClasses,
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
