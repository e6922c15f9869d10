import { z } from 'zod';
import { dnsLabel, objectName } from '../schemas/fields';
import { ACTIVITY_CAP } from './record';

export const activityQuery = z
  .object({
    namespace: dnsLabel,
    controlPlane: objectName,
    user: z.string().trim().max(512),
    source: z.enum(['planedeck', 'kubectl']),
    limit: z.coerce.number().int().min(1).max(ACTIVITY_CAP),
  })
  .partial()
  .refine(({ namespace, controlPlane }) => namespace || !controlPlane, {
    path: ['namespace'],
    message: 'is required with controlPlane',
  });

export type ActivityQuery = z.infer<typeof activityQuery>;
