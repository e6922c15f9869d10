import { z } from 'zod';
import { namedObject } from '../named-object';

/** Where an object lives. A cluster-scoped object has no namespace. */
export const refSchema = namedObject('Ref', { namespace: z.string().optional(), name: z.string() });

export const eventViewSchema = namedObject('EventView', {
  id: z.string(),
  type: z.string(),
  reason: z.string(),
  message: z.string(),
  count: z.number(),
  lastSeenAt: z.string(),
});
export type EventView = z.infer<typeof eventViewSchema>;
