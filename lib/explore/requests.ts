import { z } from 'zod';
import { dnsLabel } from '../schemas/fields';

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
