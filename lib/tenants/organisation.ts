import { z } from 'zod';
import { LABEL_LIMIT } from '../kube/dns';
import type { KubeObject } from '../kube/object';
import { resource } from '../kube/resources';
import { MEMBER_ROLES } from './kinds';
import { DETAIL_FIELDS, MAX_QUOTA } from './requests';

/* Every rule here is one that the CRD can state too. Those that it cannot are in `lib/organisations/faults.ts`. */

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

const projectSchema = z.strictObject({
  name: name.describe('The name of its namespace.'),
  parent: name.optional().describe('Another project in this list. The default is the organisation.'),
  quota: quota.optional().describe("Its share of its parent's quota. Without one, the parent's owners set it."),
  ...DETAIL_FIELDS,
  members: members.optional(),
  adopt: z.boolean().optional().describe('Take over the namespace if it exists already.'),
});

const specSchema = z.strictObject({
  quota: quota.optional().describe('Control planes, in it and all its projects. Without one there is no limit.'),
  ...DETAIL_FIELDS,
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
