import { JSONParse } from 'json-with-bigint';
import { excessOf } from '../json';

/** As `JSON.parse`, with a bigint where a number would round. That is slow, so what is too large to show stays rounded. */
export function parseExactly(text: string): unknown {
  const rounded: unknown = JSON.parse(text);
  return excessOf(rounded, { values: 100_000, depth: 200 }) ? rounded : JSONParse(text);
}
