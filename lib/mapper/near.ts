import { qualifiedName } from '../kube/resources';
import type { ServedType } from './type';

const OFFERED = 5;
const MAX_EDITS = 2;

/** The types that a mistyped name may have meant, closest first. */
export function nearMatches(name: string, types: readonly ServedType[]): string[] {
  const wanted = name.toLowerCase();
  // Two edits turn any short word into any other.
  const allowed = Math.min(MAX_EDITS, Math.floor(wanted.length / 3));
  const distanceTo = (known: string): number => {
    const edits = Math.abs(known.length - wanted.length) > allowed ? Infinity : editDistance(wanted, known);
    if (edits <= allowed) return edits;
    return allowed > 0 && known.includes(wanted) ? MAX_EDITS + 1 : Infinity;
  };
  return types
    .map((type) => ({
      type,
      distance: Math.min(...[...new Set([type.plural, type.singular, type.kind.toLowerCase()])].map(distanceTo)),
    }))
    .filter(({ distance }) => distance < Infinity)
    .sort((a, b) => a.distance - b.distance)
    .slice(0, OFFERED)
    .map(({ type }) => qualifiedName(type));
}

function editDistance(a: string, b: string): number {
  let above = Array.from({ length: b.length + 1 }, (_, column) => column);
  for (let line = 0; line < a.length; line++) {
    const row = [line + 1];
    for (let column = 0; column < b.length; column++) {
      const replaced = (above[column] ?? 0) + Number(a[line] !== b[column]);
      row.push(Math.min(replaced, (above[column + 1] ?? 0) + 1, (row[column] ?? 0) + 1));
    }
    above = row;
  }
  return above[b.length] ?? 0;
}
