/** What a search matches by. `team/dev` is two words. */
export function wordsOf(query: string): string[] {
  return query
    .toLowerCase()
    .split(/[\s/]+/)
    .filter(Boolean);
}
