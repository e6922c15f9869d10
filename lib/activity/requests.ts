import { z } from 'zod';
import { namedObject } from '../named-object';
import { dnsLabel, objectName } from '../schemas/fields';
import { ACTIVITY_CAP, activityEntrySchema } from './record';

const DAY_MS = 86_400_000;
const [isoDate, isoDateTime] = [z.iso.date(), z.iso.datetime({ offset: true })];
const isDate = (text: string): boolean => isoDate.safeParse(text).success;

const time = z
  .string()
  .refine(
    (text) => (isDate(text) || isoDateTime.safeParse(text).success) && /^(19[7-9]|[2-8])/.test(text),
    'must be a date from 1970 on, such as 2027-01-31, or a time with its zone, such as 2027-01-31T09:00:00Z',
  );

/** The first moment that `until` leaves out. A date includes its whole day, in UTC. */
export const endOf = (until: string): number => Date.parse(until) + (isDate(until) ? DAY_MS : 0);

export const CURSOR = /^(\d{1,14})-([0-9a-f]{0,12})$/;

const filters = z.object({
  namespace: dnsLabel,
  includeDeleted: z.stringbool().describe('For platform admins: also the deleted namespaces that had this name'),
  controlPlane: objectName,
  user: z.string().trim().max(512).describe('The whole name of a person, or token:NAME'),
  action: z.string().trim().max(400).describe('Text that the action holds, in any case'),
  source: z.enum(['planedeck', 'kubectl']),
  since: time.describe('A date in UTC, or a time, from which entries are wanted'),
  until: time.describe('The last date in UTC that is wanted, or the first time that is not'),
  cursor: z
    .string()
    .regex(CURSOR, 'must be the "next" of an earlier reply. Leave it out to begin with the newest entry'),
});

export type ActivityFilter = Partial<z.infer<typeof filters>>;

function checked<Query extends z.ZodType<ActivityFilter>>(query: Query): Query {
  return query
    .refine(({ namespace, controlPlane }) => namespace || !controlPlane, {
      path: ['namespace'],
      message: 'is required with controlPlane',
    })
    .refine(({ since, until }) => !since || !until || !(Date.parse(since) >= endOf(until)), {
      path: ['until'],
      message: 'must not come before the start of the period',
    });
}

export const activityFilter = checked(filters.partial());
export const activityQuery = checked(
  filters.extend({ limit: z.coerce.number().int().min(1).max(ACTIVITY_CAP) }).partial(),
);
export type ActivityQuery = z.infer<typeof activityQuery>;

export const activityListSchema = namedObject('ActivityList', {
  items: z.array(activityEntrySchema),
  next: z.string().optional().describe('The cursor of the next page, if there may be one'),
  retention: z
    .number()
    .optional()
    .describe('For how many seconds the store keeps entries. Without a store it is absent'),
  oldestAt: z.string().optional().describe('Without a store, the time of the oldest entry, whatever the filters'),
  incomplete: z.string().optional().describe('Why entries may be missing from this reply'),
  delayed: z.string().optional().describe('Set while entries wait for the store, which is behind'),
});
export type ActivityList = z.infer<typeof activityListSchema>;
