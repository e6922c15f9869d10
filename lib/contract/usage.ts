import { usageFilter, usageQuery, usageReportSchema } from '../usage/api';
import { call, type Calls } from './call';

export const USAGE_CALLS = {
  getUsage: call('GET /usage', 'Rank control planes, tenants or cost centres by what they use', {
    query: usageQuery,
    follows: 'session',
    reply: usageReportSchema,
  }),
  exportUsage: call('GET /usage.csv', 'Export the ranking as CSV', {
    query: usageFilter,
    lane: 'file',
    produces: 'text/csv',
  }),
} satisfies Calls;
