import { digest } from '../digest';
import type { GeneratedName, NamePart, PartRole } from './api';

export const hash8 = (text: string): string => digest(text).slice(0, 8);

export const part = (role: PartRole, text: string): NamePart => ({ role, text });
export const DASH = part('literal', '-');

export function textOf(parts: NamePart[]): string {
  return parts.reduce((text, next) => (next.cut ? text : text + next.text), '');
}

/** Keeps the first `length` characters that are not cut yet, and marks the rest as cut. */
export function cutTo(parts: NamePart[], length: number): NamePart[] {
  let room = length;
  return parts.flatMap((whole): NamePart[] => {
    if (whole.cut) return [whole];
    const kept = whole.text.slice(0, room);
    room -= kept.length;
    const pieces: NamePart[] = [
      part(whole.role, kept),
      { role: whole.role, text: whole.text.slice(kept.length), cut: true },
    ];
    return pieces.filter((piece) => piece.text !== '');
  });
}

/** As `cutTo`, then also drops trailing dashes. */
export function cutToWord(parts: NamePart[], length: number): NamePart[] {
  return cutTo(parts, textOf(parts).slice(0, length).replace(/-+$/, '').length);
}

export function generated(parts: NamePart[]): GeneratedName {
  return { value: textOf(parts), truncated: parts.some(({ cut }) => cut), parts };
}
