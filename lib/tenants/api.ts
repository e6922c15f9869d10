import { z } from 'zod';
import { issuedAccessSchema } from '../access/api';
import { healthSchema } from '../fleet/api';
import { namedObject } from '../named-object';
import { denials } from '../schemas/replies';
import { MEMBER_ROLES } from './kinds';

/* What the API for tenants gives. Every figure counts only namespaces that the caller may see. */

export const detailsSchema = z
  .object({ displayName: z.string(), contact: z.string(), costCentre: z.string() })
  .partial();
export type Details = z.infer<typeof detailsSchema>;

const tenantRowSchema = namedObject('TenantRow', {
  name: z.string(),
  /** Unset for an organisation, and where the caller may not see the parent. */
  parent: z.string().optional(),
  kind: z.enum(['organisation', 'project']),
  displayName: z.string().optional(),
  /** In it and all its projects. */
  controlPlanes: z.number(),
  health: healthSchema,
  /** For it and all its projects. Null is no limit. */
  quota: z.number().nullable(),
  /** Another ResourceQuota that allows its own namespace fewer control planes than the tree does. */
  limitedBy: z.object({ name: z.string(), limit: z.number() }).optional(),
  /** It is part of HNC's tree, which Planedeck shows and does not change. */
  hnc: z.literal(true).optional(),
});
export type TenantRow = z.infer<typeof tenantRowSchema>;

export const tenantListSchema = namedObject('TenantList', {
  /** Parents first, and siblings by name. */
  items: z.array(tenantRowSchema),
  total: z.number(),
  /** Tenants whose namespace is still terminating, with what Kubernetes says that this waits for. */
  deleting: z.array(
    z.object({ name: z.string(), parent: z.string().optional(), since: z.string(), waitsFor: z.array(z.string()) }),
  ),
  /** Up to 20 Organisation objects that cannot be applied, for whoever may list those. */
  stalled: z.array(z.object({ name: z.string(), message: z.string() })),
  denied: denials('createOrganisation', 'export'),
});
export type TenantList = z.infer<typeof tenantListSchema>;

const objectVerdictSchema = namedObject('ObjectVerdict', {
  kind: z.enum(['Role', 'RoleBinding']),
  name: z.string(),
  /** The namespace that the verdict is for. */
  namespace: z.string(),
  action: z.enum(['inherit', 'keep', 'conflict']),
  /** The ancestor that holds the object, unless it is the namespace's own. With `keep`, it is not copied. */
  source: z.string().optional(),
  managedBy: z.string().optional(),
  /** The ancestor whose object of this name it hides. */
  shadows: z.string().optional(),
  reason: z.string().optional(),
});
export type ObjectVerdict = z.infer<typeof objectVerdictSchema>;

/** Null is any class. */
const classList = z.array(z.string()).nullable();

export const allowedClassesChangeSchema = namedObject('AllowedClassesChange', {
  name: z.string(),
  classes: classList,
  /** What it may use, given the lists above it too. */
  effective: classList,
  /** How many control planes, in it and its projects, this leaves without an allowed class. They keep running. */
  newlyOutside: z.number(),
  /** How many of its projects this leaves with no class, because their own lists hold none of these. */
  projectsWithoutClass: z.number(),
});
export type AllowedClassesChange = z.infer<typeof allowedClassesChangeSchema>;

export const tenantDetailSchema = namedObject('TenantDetail', {
  ...tenantRowSchema.shape,
  uid: z.string(),
  adopted: z.boolean(),
  /** The tenant's own contact. A project without a contact or a cost centre has those under `inherited`. */
  contact: z.string().optional(),
  costCentre: z.string().optional(),
  inherited: detailsSchema.omit({ displayName: true }),
  /** The Organisation object that declares it, and what keeps that from being applied. */
  declaredBy: z.object({ name: z.string(), fault: z.string().optional() }).optional(),
  /** Those that the caller may see, from the top down. */
  ancestors: z.array(z.string()),
  /** Its descendants. */
  projects: z.array(tenantRowSchema),
  /** Control planes in its own namespace. */
  own: z.number(),
  /** The part of its quota that its projects hold. */
  shares: z.number(),
  /** False while Kubernetes does not hold its namespace to the quota. */
  quotaEnforced: z.boolean(),
  /** Its own list, the one from above, and what it may use as a result. */
  allowedClasses: z.object({ own: classList, inherited: classList, effective: classList }),
  /** Null where the caller may not list RoleBindings. */
  objects: z.array(objectVerdictSchema).nullable(),
  denied: denials(
    'createProject',
    'createControlPlane',
    'quota',
    'move',
    'members',
    'delete',
    'release',
    'details',
    'allowedClasses',
  ),
});
export type TenantDetail = z.infer<typeof tenantDetailSchema>;

export const createdTenantSchema = namedObject('CreatedTenant', {
  name: z.string(),
  parent: z.string().optional(),
  quota: z.number().nullable(),
  /** The first control plane, if one was asked for and made. */
  controlPlane: z.string().optional(),
  /** What did not go as asked, although the tenant exists. */
  warnings: z.array(z.string()),
});
export type CreatedTenant = z.infer<typeof createdTenantSchema>;

export const memberSubjectSchema = z.object({
  kind: z.enum(['User', 'Group', 'ServiceAccount']),
  name: z.string(),
  namespace: z.string().optional(),
});
export type MemberSubject = z.infer<typeof memberSubjectSchema>;

export const memberSchema = namedObject('Member', {
  ...memberSubjectSchema.shape,
  role: z.enum(MEMBER_ROLES),
  binding: z.string(),
  inheritedFrom: z.string().optional(),
  /** Another tool, or the Organisation object that declares the member. */
  managedBy: z.string().optional(),
  /** It is an Organisation's, and so is inherited. */
  declared: z.literal(true).optional(),
});
export type Member = z.infer<typeof memberSchema>;

export const memberChangeSchema = namedObject('MemberChange', {
  ...memberSchema.shape,
  /** The roles that they were given here before, and lose. */
  replaces: z.array(z.enum(MEMBER_ROLES)),
  /** Higher roles that still apply here, since they are inherited or another tool's. */
  keeps: z.array(memberSchema),
});

export type MemberChange = z.infer<typeof memberChangeSchema>;

export const memberRemovalSchema = namedObject('MemberRemoval', {
  /** Nobody would own the tenant afterwards, so the removal needs `force`. */
  lastOwner: z.boolean(),
  /** Roles that the subject still has afterwards, here or in a project. */
  keeps: z.array(z.object({ ...memberSchema.shape, tenant: z.string() })),
  kubeconfigs: z.object({
    /** When the last one that they could have downloaded expires. Null if there is none, or one states no expiry. */
    until: z.string().nullable(),
    notice: z.string(),
  }),
  /** What they hold here and in the projects. Personal tokens end with their role, and the rest does not. */
  holdings: issuedAccessSchema,
});
export type MemberRemoval = z.infer<typeof memberRemovalSchema>;

const accessChangeSchema = namedObject('AccessChange', {
  ...memberSubjectSchema.shape,
  role: z.string(),
  source: z.string(),
});
export type AccessChange = z.infer<typeof accessChangeSchema>;

export const adoptionPreviewSchema = namedObject('AdoptionPreview', {
  objects: z.array(objectVerdictSchema),
  gains: z.array(accessChangeSchema),
  losses: z.array(accessChangeSchema),
  quota: z.number().nullable(),
  warnings: z.array(z.string()),
  /** A digest of the three lists. A call that sends it is refused if they are no longer what was reviewed. */
  fingerprint: z.string(),
});
export type AdoptionPreview = z.infer<typeof adoptionPreviewSchema>;

export const tenantDeletionSchema = namedObject('TenantDeletion', {
  /** Data that deleted control planes left, which only a platform admin can give out or purge afterwards. */
  retained: z.array(z.object({ name: z.string(), clusterPath: z.string() })),
});
export type TenantDeletion = z.infer<typeof tenantDeletionSchema>;
