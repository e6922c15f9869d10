import { z } from 'zod';
import { namedObject } from '../named-object';

export const explanationSchema = namedObject('Explanation', { meaning: z.string(), remedy: z.string().optional() });
export type Explanation = z.infer<typeof explanationSchema>;

const targetSchema = namedObject('Target', { endpoint: z.string().optional(), secret: z.string().optional() });
export type Target = z.infer<typeof targetSchema>;

export const registrationRoutingSchema = namedObject('RegistrationRouting', {
  name: z.string(),
  /** The field that supplies the endpoint. */
  source: z.string(),
  /** What its status holds. */
  resolved: targetSchema,
  /** What the operator would resolve it to now. */
  current: targetSchema,
  /** The operator does not look at a Registration again when its control plane changes. */
  stale: z.boolean(),
});
export type RegistrationRouting = z.infer<typeof registrationRoutingSchema>;
