import { z } from 'zod';
import { eventViewSchema, refSchema } from '../kube/api';
import { ORIGINS } from '../mapper/type';
import { namedObject } from '../named-object';
import { dnsLabel } from '../schemas/fields';
import { scopeSchema } from '../schemas/replies';

const typeViewSchema = namedObject('TypeView', {
  group: z.string(),
  version: z.string(),
  kind: z.string(),
  resource: z.string(),
  scope: scopeSchema,
  origin: z.enum(ORIGINS),
  shortNames: z.array(z.string()).readonly(),
  /** All that are served, the default first. */
  versions: z.array(z.string()),
  listable: z.boolean(),
});
export type TypeView = z.infer<typeof typeViewSchema>;

export const typeListSchema = namedObject('TypeList', {
  items: z.array(typeViewSchema),
  /** The group versions that did not answer. */
  unavailable: z.array(z.string()).readonly(),
});
export type TypeList = z.infer<typeof typeListSchema>;

const objectTableSchema = namedObject('ObjectTable', {
  /** `wide` ones are those that kubectl shows with `-o wide`. */
  columns: z.array(z.object({ name: z.string(), description: z.string(), wide: z.boolean() })),
  items: z.array(z.object({ ...refSchema.shape, cells: z.array(z.string()) })),
  nextCursor: z.string().nullable(),
  /** How many follow this page, where the server says. */
  remaining: z.number().nullable(),
});
export type ObjectTable = z.infer<typeof objectTableSchema>;

export const objectPageSchema = namedObject('ObjectPage', { ...objectTableSchema.shape, type: typeViewSchema });
export type ObjectPage = z.infer<typeof objectPageSchema>;

export const objectDetailSchema = namedObject('ObjectDetail', {
  type: typeViewSchema,
  yaml: z.string(),
  /** Something that may hold a Secret's values was left out. */
  redacted: z.boolean(),
  /** Null if they could not be read. */
  events: z.array(eventViewSchema).nullable(),
});
export type ObjectDetail = z.infer<typeof objectDetailSchema>;

const countSchema = namedObject('Count', {
  count: z.number(),
  /** False if the server said only that there are more. */
  exact: z.boolean(),
});
export type Count = z.infer<typeof countSchema>;

/** What a control plane holds. */
export const contentsSchema = namedObject('Contents', {
  namespaces: z.object({ ...countSchema.shape, names: z.array(z.string()) }),
  objects: countSchema,
  /** Every custom type, and the built-in ones that have objects, largest first. */
  types: z.array(z.object({ ...countSchema.shape, name: z.string(), origin: z.enum(ORIGINS) })),
  /** The types and group versions that could not be looked at. */
  uncounted: z.array(z.string()),
});
export type Contents = z.infer<typeof contentsSchema>;

export const rotationSchema = namedObject('Rotation', {
  rotatedAt: z.string(),
  /** The control plane was seen to answer 401 to the old token. */
  oldTokenRefused: z.boolean(),
  /** Set where the finding `CredentialsExposed` stays, and says why. */
  stillExposed: z.string().optional(),
});
export type Rotation = z.infer<typeof rotationSchema>;

export const MAX_ROWS = 500;

/** Room for a resource, a version and a group. */
const type = z.string().max(400);

/** Kubernetes' own rule for a name. Escaping does not save `..`, which a URL parser resolves either way. */
const pathSegment = z
  .string()
  .max(1024)
  .refine((name) => !/^\.\.?$|[/%]/.test(name), 'cannot be "." or "..", or contain "/" or "%"');

export const typesQuery = z.object({ resolve: type.optional() });

export const objectsQuery = z.object({
  type,
  namespace: dnsLabel.optional(),
  limit: z.coerce.number().int().min(1).max(MAX_ROWS).default(50),
  cursor: z.string().max(4096).optional(),
});

export const objectQuery = z.object({ type, namespace: dnsLabel.optional(), name: pathSegment });
