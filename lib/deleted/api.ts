import { z } from 'zod';
import { pageQuery } from '../findings/api';
import { fleetRowSchema } from '../fleet/api';
import { namedObject } from '../named-object';
import { dnsLabel, objectName } from '../schemas/fields';

export const deletedQuery = pageQuery.extend({ namespace: dnsLabel.optional(), name: objectName.optional() });

const deletedSchema = namedObject('DeletedEntry', {
  id: z.string(),
  namespace: z.string(),
  name: z.string(),
  clusterPath: z.string(),
  className: z.string().optional(),
  deletedAt: z.string(),
  deletedBy: z.string().optional(),
  /** Planedeck deleted it, because of its expiry. */
  expired: z.boolean(),
  /** What has become of its data. It is `reused` once another control plane has had it, as when it was brought back. */
  data: z.enum(['deleting', 'retained', 'erased', 'reused']),
  /** Why the user cannot bring it back, or null if they can. */
  denied: z.string().nullable(),
});
export type DeletedEntry = z.infer<typeof deletedSchema>;

export const deletedPageSchema = namedObject('DeletedPage', {
  items: z.array(deletedSchema),
  total: z.number(),
  forbidden: z.boolean(),
});
export type DeletedPage = z.infer<typeof deletedPageSchema>;

export const broughtBackSchema = namedObject('BroughtBack', {
  ...fleetRowSchema.shape,
  /** What is not as it was. */
  notes: z.array(z.string()),
});
export type BroughtBack = z.infer<typeof broughtBackSchema>;
