import { isAppError } from '@/lib/errors';
import { globalSearchQuery, RESULT_KINDS, type SearchReply } from '@/lib/search/api';
import { operation } from '../http/operation';
import { SOURCES } from './sources';

const RESULTS_PER_KIND = 8;

export const search = operation({
  query: globalSearchQuery,
  async run(context): Promise<SearchReply> {
    const { q, kinds, namespace, name } = context.query;
    const problems = new Set<string>();
    const lists = RESULT_KINDS.filter((kind) => kinds?.includes(kind) ?? true).map(async (kind) => {
      const found = await SOURCES[kind](context, q, name ? { namespace, name } : undefined).catch((error: unknown) => {
        if (!isAppError(error)) throw error;
        if (error.code !== 'Forbidden') problems.add(error.message);
        return [];
      });
      return found
        .slice(0, RESULTS_PER_KIND)
        .map((each) => ({ kind, name: each.name, detail: each.detail, href: each.href }));
    });
    return { items: (await Promise.all(lists)).flat(), problems: [...problems] };
  },
});
