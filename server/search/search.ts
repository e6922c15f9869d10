import type { z } from 'zod';
import { isAppError } from '@/lib/errors';
import { RESULT_KINDS, type globalSearchQuery, type SearchReply } from '@/lib/search/api';
import type { Context } from '../cluster/cluster';
import { SOURCES } from './sources';

const RESULTS_PER_KIND = 8;

export async function search(
  context: Context,
  { q, kinds, namespace, name }: z.infer<typeof globalSearchQuery>,
): Promise<SearchReply> {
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
}
