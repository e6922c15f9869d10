import type { FleetPage, FleetQuery, FleetRow } from '../fleet/api';
import { writeCursor } from '../fleet/order';
import { MAX_PAGE_SIZE } from '../fleet/query';
import { keyOf } from '../kube/object';
import { wordsOf } from '../text';

const WORDS_FOLLOWED = 2;

/** The control planes that are worth ranking for a search, which in a large fleet cannot be all that match. */
export async function candidatesFor(q: string, page: (query: FleetQuery) => Promise<FleetPage>): Promise<FleetRow[]> {
  const query: FleetQuery = { q, sort: 'name', limit: MAX_PAGE_SIZE };
  const first = await page(query);
  // The best are named as a word is, or begin so, and those stand together in the order of names.
  const words = first.nextCursor ? wordsOf(q).slice(0, WORDS_FOLLOWED) : [];
  const more = await Promise.all(words.map((word) => page({ ...query, cursor: writeCursor([word, '', '']) })));
  return [...new Map([first, ...more].flatMap(({ items }) => items.map((row) => [keyOf(row), row]))).values()];
}
