import { compareText } from '../kube/object';
import { wordsOf } from '../text';

export interface Searchable {
  name: string;
  detail?: string;
  /** Other names that find it. */
  aliases?: readonly string[];
}

const namesOf = ({ name, aliases = [] }: Searchable): string[] => [name, ...aliases].map((each) => each.toLowerCase());

export function isExact(candidate: Searchable, query: string): boolean {
  return namesOf(candidate).includes(wordsOf(query).join(' '));
}

/** Otherwise they keep their order. */
export function exactFirst<T extends { exact: boolean }>(results: T[]): T[] {
  return results.toSorted((a, b) => Number(b.exact) - Number(a.exact));
}

/** Those that hold every word: whole names first, then names that start with a word, then the shortest. */
export function rank<T extends Searchable>(candidates: T[], query: string): T[] {
  const words = wordsOf(query);
  if (words.length === 0) return candidates;

  const scored = candidates.map((candidate) => {
    const names = namesOf(candidate);
    const scoreOf = (word: string): number => {
      if (names.includes(word)) return 0;
      if (names.some((name) => name.startsWith(word))) return 1;
      if (names.some((name) => name.includes(word))) return 2;
      return candidate.detail?.toLowerCase().includes(word) ? 3 : Infinity;
    };
    return { candidate, score: words.reduce((sum, word) => sum + scoreOf(word), 0) };
  });
  return scored
    .filter(({ score }) => score < Infinity)
    .sort(
      ({ candidate: a, score }, { candidate: b, score: other }) =>
        score - other || a.name.length - b.name.length || compareText(a.name, b.name),
    )
    .map(({ candidate }) => candidate);
}

/** `deploy in dev` asks for a type in a named control plane. */
export function splitTypeQuery(query: string): { type: string; controlPlane?: string } {
  const words = query.trim().split(/\s+/);
  const at = words.indexOf('in', 1);
  if (at < 0) return { type: words.join(' ') };
  return { type: words.slice(0, at).join(' '), controlPlane: words.slice(at + 1).join(' ') || undefined };
}
