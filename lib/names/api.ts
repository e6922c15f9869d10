import { z } from 'zod';
import { namedObject } from '../named-object';
import { NAMING_PROFILES } from '../schemas/enums';

const partRoleSchema = z.enum(['prefix', 'namespace', 'name', 'path', 'hash', 'literal']);
export type PartRole = z.infer<typeof partRoleSchema>;

const namePartSchema = namedObject('NamePart', {
  role: partRoleSchema,
  text: z.string(),
  /** Dropped to fit the limit: drawn in the preview, absent from the value. */
  cut: z.literal(true).optional(),
});
export type NamePart = z.infer<typeof namePartSchema>;

export const generatedNameSchema = namedObject('GeneratedName', {
  value: z.string(),
  truncated: z.boolean(),
  parts: z.array(namePartSchema),
});
export type GeneratedName = z.infer<typeof generatedNameSchema>;

export const namingSchema = namedObject('Naming', { profile: z.enum(NAMING_PROFILES), prefix: z.string() });
export type Naming = z.infer<typeof namingSchema>;
