import type { Hop } from './hop';

/** A hop whose controller disputes it needs a look, whatever its verdict. */
const isHealthy = ({ verdict, disagrees }: Hop): boolean => verdict === 'ok' && !disagrees;

/** The hops in order, with each run of healthy ones gathered in a list. */
export function foldHealthy(hops: Hop[]): (Hop | Hop[])[] {
  const folded: (Hop | Hop[])[] = [];
  for (const hop of hops) {
    const last = folded.at(-1);
    if (!isHealthy(hop)) folded.push(hop);
    else if (Array.isArray(last)) last.push(hop);
    else folded.push([hop]);
  }
  return folded;
}
