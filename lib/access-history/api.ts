import { z } from 'zod';
import { namedObject } from '../named-object';
import { dnsLabel, objectName } from '../schemas/fields';
import { GRANT_KINDS } from './words';

/** One subject's way to one tenant or control plane. */
export const grantFactsSchema = z.object({
  kind: z.enum(GRANT_KINDS),
  subjectKind: z.enum(['User', 'Group', 'ServiceAccount', 'Token']),
  subject: z.string(),
  /** Absent for a grant across the cluster. */
  tenant: z.string().optional(),
  /** Absent where it holds for all of them. */
  controlPlanes: z.array(z.string()).optional(),
  /** `outside` reaches ControlPlane objects but not their contents. What a credential made inside allows is `unknown`. */
  level: z.enum(['admin', 'view', 'outside', 'unknown']),
  role: z.string().optional(),
  /** The binding, token or object that gives it. */
  through: z.string(),
  inheritedFrom: z.string().optional(),
  /** Who made a named token. */
  madeBy: z.string().optional(),
  expiresAt: z.string().optional(),
});

const bounds = { earliest: z.string().optional(), latest: z.string().optional() };
export const grantTimes = {
  began: z.object({ ...bounds, latest: z.string() }),
  /** Absent while it holds. Without `latest`, Planedeck has lost track of it. */
  ended: z.object(bounds).optional(),
};

const accessGrantSchema = namedObject('AccessGrant', {
  ...grantFactsSchema.shape,
  ...grantTimes,
  /** False if the bounds of its times leave open whether it held in the period that was asked for. */
  certain: z.boolean(),
});
export type AccessGrant = z.infer<typeof accessGrantSchema>;

const omissionSchema = namedObject('AccessHistoryOmission', {
  tenant: z.string().optional(),
  from: z.string().optional(),
  until: z.string().optional(),
  message: z.string(),
});
export type Omission = z.infer<typeof omissionSchema>;

export const accessHistorySchema = namedObject('AccessHistory', {
  items: z.array(accessGrantSchema),
  /** The `cursor` of the next page. */
  next: z.string().optional(),
  recordedSince: z.string().optional(),
  /** What may be missing from the answer. It is complete if there are none. */
  omissions: z.array(omissionSchema),
});
export type AccessHistoryPage = z.infer<typeof accessHistorySchema>;

const dayOrTime = z.union([z.iso.date(), z.iso.datetime({ offset: true })], {
  error: 'must be a date such as 2026-03-31, or a time such as 2026-03-31T09:00:00Z',
});

export const accessHistoryFilter = z
  .object({
    /** A date stands for that whole day in UTC. Without any of these three, the answer is about now. */
    at: dayOrTime,
    since: dayOrTime,
    until: dayOrTime,
    namespace: dnsLabel,
    controlPlane: objectName,
    /** Part of the name of a subject, or of a named token's maker. */
    subject: z.string().trim().max(512),
    kind: z.enum(GRANT_KINDS),
  })
  .partial();
export type AccessHistoryFilter = z.infer<typeof accessHistoryFilter>;

export const accessHistoryQuery = accessHistoryFilter.extend({
  limit: z.coerce.number().int().min(1).max(1000).optional(),
  cursor: z.string().max(4096).optional(),
});
export type AccessHistoryQuery = z.infer<typeof accessHistoryQuery>;
