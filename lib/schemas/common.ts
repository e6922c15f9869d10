import { z } from 'zod';
import { onlyIn } from './scope';

/* Whatever `.meta()` holds is copied into the CRD. Defaults go there too: the API server applies them, not Zod. */

const atomic = { 'x-kubernetes-map-type': 'atomic' };

export const int32 = z.int().meta({ format: 'int32' });
export const int64 = z.int().meta({ format: 'int64' });

export const localReference = z.object({ name: z.string().meta({ default: '' }).optional() }).meta(atomic);
export const nameReference = z.object({ name: z.string() });
export const secretReference = z
  .object({ name: z.string().optional(), namespace: onlyIn('Cluster', z.string().optional()) })
  .meta(atomic);
export const typedReference = z
  .object({ apiGroup: z.string().optional(), kind: z.string(), name: z.string() })
  .meta(atomic);

export const condition = z.object({
  type: z
    .string()
    .max(316)
    .regex(
      /^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$/,
    ),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z
    .string()
    .min(1)
    .max(1024)
    .regex(/^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$/),
  message: z.string().max(32768),
  lastTransitionTime: z.string().meta({ format: 'date-time' }),
  observedGeneration: int64.min(0).optional(),
});

export const conditions = z
  .array(condition)
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

export type Condition = z.infer<typeof condition>;
export type SecretReference = z.infer<typeof secretReference>;
