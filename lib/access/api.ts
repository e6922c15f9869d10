import { z } from 'zod';
import { refSchema } from '../kube/api';
import { namedObject } from '../named-object';
import { dnsLabel } from '../schemas/fields';
import { LEVELS, LIFETIMES } from './levels';

const level = z.enum(LEVELS);

export const accessRequest = z
  .strictObject({
    level,
    /** Makes a named token. Without it the access is personal. */
    name: dnsLabel.optional(),
    /** In seconds. */
    expiresIn: z.number().int().min(1).optional(),
  })
  .superRefine(({ name, expiresIn = 0 }, context) => {
    const [{ most }, words] = name
      ? [LIFETIMES.named, 'a year']
      : [LIFETIMES.personal, '24 hours, for personal access'];
    if (expiresIn > most)
      context.addIssue({ code: 'custom', path: ['expiresIn'], message: `must be at most ${most} seconds (${words})` });
  });
export type AccessRequest = z.infer<typeof accessRequest>;

/** A token that is unknown, or has ended already, is answered like any other. */
export const revocationRequest = z.strictObject({ token: z.string().min(1).max(200) });

export const tokenViewSchema = namedObject('Token', {
  id: z.string(),
  level,
  name: z.string().optional(),
  /** Whose it is, or who made a named one. */
  user: z.string(),
  createdAt: z.string(),
  expiresAt: z.string(),
  lastUsedAt: z.string().optional(),
});
export type TokenView = z.infer<typeof tokenViewSchema>;

export const newAccessSchema = namedObject('NewAccess', {
  ...tokenViewSchema.shape,
  /** YAML. Like the token, it is given only here. */
  kubeconfig: z.string(),
  token: z.string(),
  context: z.string(),
  cluster: z.object({
    server: z.string(),
    'certificate-authority-data': z.string().optional(),
    'tls-server-name': z.string().optional(),
  }),
});
export type NewAccess = z.infer<typeof newAccessSchema>;

const trace = { user: z.string(), at: z.string() };
/** A download of the shared kubeconfig. `until` is null if its credential states no expiry. */
export const downloadSchema = namedObject('KubeconfigDownload', {
  ...trace,
  until: z.string().nullable(),
  /** Whether its holder was one at the time. Absent if that was not recorded. */
  platformAdmin: z.boolean().optional(),
});
/** Something made through the proxy that can let its maker in without Planedeck. */
export const insideCredentialSchema = namedObject('InsideCredential', {
  ...trace,
  /** Such as `a token of`. Empty where the object itself was made. */
  via: z.string(),
  /** Deleting this object ends it. */
  resource: z.string(),
  namespace: z.string().optional(),
  name: z.string(),
});
export type InsideCredential = z.infer<typeof insideCredentialSchema>;

/** One subject's way in, and the binding that gives it. */
export const entitlementSchema = namedObject('Entitlement', {
  subject: z.object({
    kind: z.enum(['User', 'Group', 'ServiceAccount']),
    name: z.string(),
    namespace: z.string().optional(),
  }),
  level,
  role: z.string(),
  binding: z.string(),
  /** Where the binding is. Absent for a ClusterRoleBinding. */
  namespace: z.string().optional(),
  inheritedFrom: z.string().optional(),
  /** The role holds only for the control planes of these names. */
  only: z.array(z.string()).optional(),
});
export type Entitlement = z.infer<typeof entitlementSchema>;

/** A record of use cannot be read, so downloads and credentials may be missing from the lists. */
const incomplete = z.boolean().optional();

export const accessListSchema = namedObject('AccessList', {
  /** Everyone's for an owner, and otherwise the caller's own. So are the two lists below. */
  items: z.array(tokenViewSchema),
  downloads: z.array(downloadSchema),
  credentials: z.array(insideCredentialSchema),
  incomplete,
});
export type AccessList = z.infer<typeof accessListSchema>;

const place = { controlPlane: refSchema };
/** The tokens, kubeconfigs and credentials that someone has been issued, across control planes. */
export const issuedAccessSchema = namedObject('Holdings', {
  tokens: z.array(z.object({ ...tokenViewSchema.shape, ...place })),
  downloads: z.array(z.object({ ...downloadSchema.shape, ...place })),
  credentials: z.array(z.object({ ...insideCredentialSchema.shape, ...place })),
  incomplete,
});
export type IssuedAccess = z.infer<typeof issuedAccessSchema>;

export const personQuery = z.object({ user: z.string().trim().min(1).max(512).optional() });

export const personAccessSchema = namedObject('PersonAccess', {
  user: z.string(),
  /** As their newest token has them. Without a token nothing is known of another person's groups. */
  groups: z.array(z.string()).nullable(),
  entitlements: z.array(entitlementSchema),
  ...issuedAccessSchema.shape,
});
export type PersonAccess = z.infer<typeof personAccessSchema>;
