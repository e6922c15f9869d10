import { z } from 'zod';
import { namedObject } from '../named-object';
import { dnsLabel } from '../schemas/fields';
import { storedSnapshotSchema } from './stored';

export const storedQuery = z.object({
  /** The namespace that they were taken in. */
  namespace: dnsLabel.optional(),
  /** Words that must all be in the id, the namespace, the control plane or the cluster path. */
  q: z.string().max(200).optional(),
  offset: z.coerce.number().int().min(0).optional(),
  /** The default is all of them. */
  limit: z.coerce.number().int().min(1).optional(),
});

export const storedListSchema = namedObject('StoredSnapshotList', {
  items: z.array(storedSnapshotSchema),
  total: z.number(),
  /** A sentence about each of the first 100 files that could not be used. */
  unreadable: z.array(z.string()),
  unreadableCount: z.number(),
  /** How to turn snapshots on, while they are off. */
  off: z.string().optional(),
});
export type StoredList = z.infer<typeof storedListSchema>;

export const adoptionSchema = namedObject('SnapshotAdoption', {
  id: z.string(),
  namespace: z.string(),
  /** Empty where it is among the tenant's uploads. */
  controlPlane: z.string(),
  /** When the tenant's copy is erased, unless it belongs to a control plane that the tenant has here. */
  keptUntil: z.string().optional(),
});
export type Adoption = z.infer<typeof adoptionSchema>;
