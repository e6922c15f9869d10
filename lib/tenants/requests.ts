import { z } from 'zod';
import { labelFault, subdomainFault } from '../kube/dns';
import { planQuery } from '../plan/api';
import { dnsLabel, objectName } from '../schemas/fields';
import { memberSubjectSchema, type MemberSubject } from './api';
import { MEMBER_ROLES } from './kinds';

/* What the API for tenants takes. The forms validate with the same schemas. */

export const MAX_QUOTA = 1_000_000;
const flag = z.stringbool().optional();
/** Null is no limit. */
const quota = z.number().min(0).max(MAX_QUOTA).refine(Number.isInteger, 'must be a whole number').nullable();

export const DETAIL_FIELDS = {
  displayName: z.string().max(100).optional(),
  contact: z.string().max(200).optional().describe('Whom to ask, such as an email address or a chat channel.'),
  costCentre: z.string().max(100).optional(),
};

/** A field that is left out stays as it is, and an empty one is removed. */
export const detailsRequest = z.strictObject(DETAIL_FIELDS);

const subject = { ...memberSubjectSchema.shape, name: z.string().min(1).max(512) };

function checkSubject({ kind, name, namespace }: MemberSubject, context: z.RefinementCtx): void {
  const fault = (field: string, message: string | undefined): void => {
    if (message) context.addIssue({ code: 'custom', path: [field], message });
  };
  if (/\p{Cc}/u.test(name)) fault('name', 'contains a control character');
  if (kind !== 'ServiceAccount') return fault('namespace', namespace && 'is only for a service account');
  fault('name', subdomainFault(name));
  fault('namespace', namespace === undefined ? 'is missing, and a service account needs one' : labelFault(namespace));
}

/** For someone who is not a member yet. One who is goes by the name in their binding, whatever that holds. */
export const newSubject = z
  .strictObject({ ...subject, name: z.string().trim().min(1).max(512) })
  .superRefine(checkSubject);

export const tenantParams = z.object({ name: dnsLabel });

export const tenantsQuery = z.object({ q: z.string().max(253), limit: z.coerce.number().int().min(1) }).partial();

export const createTenantRequest = z.strictObject({
  name: dnsLabel,
  parent: dnsLabel.nullish(),
  quota: quota.optional(),
  owner: newSubject.optional(),
  ...DETAIL_FIELDS,
  controlPlane: z
    .strictObject({ name: dnsLabel, className: objectName.optional(), controllers: z.boolean().optional() })
    .optional(),
});

export const quotaRequest = z.strictObject({ quota });

export const MOST_ALLOWED_CLASSES = 100;

export const allowedClassesRequest = z.strictObject({
  classes: z.array(objectName).max(MOST_ALLOWED_CLASSES).nullable().describe('Null leaves only what it inherits.'),
});

export const adoptRequest = z.strictObject({
  parent: dnsLabel.nullish(),
  quota: quota.optional(),
  dryRun: z.boolean().optional(),
  fingerprint: z.string().max(64).optional(),
});

export const deleteTenantQuery = planQuery.extend({ keepNamespace: flag, uid: z.string().max(64).optional() });

export const memberRequest = z.strictObject({ ...subject, role: z.enum(MEMBER_ROLES) });

export const removeMemberQuery = planQuery.extend({ ...subject, force: flag, everywhere: flag });

export type CreateTenantRequest = z.infer<typeof createTenantRequest>;
export type AdoptRequest = z.infer<typeof adoptRequest>;
export type DeleteTenantQuery = z.infer<typeof deleteTenantQuery>;
export type TenantsQuery = z.infer<typeof tenantsQuery>;

/** A request once its first owner is settled. */
export interface TenantDraft extends CreateTenantRequest {
  /** The actor is an owner of it, and their next request should find that so. */
  waitsForRights?: boolean;
  /** For whoever must know the namespace again, by its annotation. */
  reservedAt?: string;
  /** The platform's list of classes for it. */
  allowedClasses?: string[];
}
