import { z } from 'zod';
import { namedObject } from '../named-object';

const typeSizeSchema = namedObject('TypeSize', {
  /** Its qualified name, such as `configmaps` or `widgets.example.com`. */
  type: z.string(),
  /** Null if it has never been listed. */
  objects: z.number().nullable(),
  bytes: z.number().nullable(),
  /** It could not be listed this time, so its figures are the last that were known. */
  unlisted: z.boolean(),
});
export type TypeSize = z.infer<typeof typeSizeSchema>;

export const measurementSchema = namedObject('Measurement', {
  objects: z.number(),
  /** The size of the objects as JSON. */
  bytes: z.number(),
  /** When the measuring began. Every write that had ended by then is counted. */
  measuredAt: z.string(),
  /** Some type could not be listed, so the control plane may hold more. */
  incomplete: z.boolean(),
  /** Every CRD, and every other type that has objects. The most bytes come first. */
  types: z.array(typeSizeSchema),
  /** How many types are not named in `types`. Their objects are in the totals. */
  omittedTypes: z.number(),
});
export type Measurement = z.infer<typeof measurementSchema>;
