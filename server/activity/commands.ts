import type { ActivityEntry } from '@/lib/activity/record';
import { activityQuery } from '@/lib/activity/requests';
import type { List } from '@/lib/schemas/replies';
import { operation } from '../http/operation';

export const listActivity = operation({
  query: activityQuery,
  run: async ({ runtime, caller, query }): Promise<List<ActivityEntry>> => ({
    items: await runtime.activity.list(caller, query),
  }),
});
