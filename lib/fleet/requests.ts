import { z } from 'zod';
import { dnsLabel, shortText } from '../schemas/fields';
import { MAX_PAGE_SIZE, SORT_FIELDS } from './query';
import { STATUSES } from './status';

const STATUS_FILTERS = [...STATUSES, 'not-ready'] as const;

const seconds = z.coerce.number().int().min(0);

export const fleetQuery = z
  .object({
    namespace: dnsLabel,
    q: shortText,
    status: z
      .string()
      .transform((value) => value.toLowerCase().replace('notready', 'not-ready'))
      .pipe(z.enum(STATUS_FILTERS)),
    class: shortText,
    label: z.string().max(2048),
    organisation: dnsLabel,
    createdBy: z.string().max(512),
    expiresWithin: z.literal('never').or(seconds),
    idleFor: seconds,
    sort: z.enum([...SORT_FIELDS, ...SORT_FIELDS.map((field) => `-${field}` as const)]),
    limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE),
    cursor: z.string().max(4096),
  })
  .partial();

export const fleetFilter = fleetQuery.omit({ limit: true, cursor: true });

export const namespaceQuery = z.object({ q: shortText.optional(), verb: z.enum(['list', 'create']).default('list') });
