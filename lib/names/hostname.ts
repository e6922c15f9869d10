import { LABEL_LIMIT } from '../kube/dns';
import type { GeneratedName, NamePart } from './api';
import { cutTo, cutToWord, DASH, generated, hash8, part, textOf } from './parts';
import { NAME, parseTemplate, type Piece } from './template';

export type Hostname = GeneratedName | { fault: string };

/** The hostname that kplane's operator gives a control plane whose route it makes. */
export function operatorHostname(template: string, name: string): Hostname {
  const parsed = parseTemplate(template);
  return 'fault' in parsed ? parsed : fill(parsed.pieces, [part('name', name)]);
}

/** The hostname that Planedeck gives: `.Name` is the cluster path, shortened and hashed if its label would overflow. */
export function managedHostname(template: string, path: GeneratedName): Hostname {
  const parsed = parseTemplate(template);
  if ('fault' in parsed) return parsed;

  const shown = path.parts.filter(({ cut }) => !cut);
  const whole = fill(parsed.pieces, shown);
  if (fits(whole)) return whole;

  const hash = part('hash', hash8(path.value));
  for (let length = path.value.length - 1; length >= 0; length--) {
    const stem = cutToWord(shown, length);
    const shortened = fill(parsed.pieces, textOf(stem) ? [...stem, DASH, hash] : [...cutTo(shown, 0), hash]);
    if (fits(shortened)) return shortened;
  }
  return whole;
}

function fill(pieces: Piece[], name: NamePart[]): GeneratedName {
  return generated(pieces.flatMap((piece) => (piece === NAME ? name : [part('literal', piece)])));
}

function fits({ value }: GeneratedName): boolean {
  return value.split('.').every((label) => label.length <= LABEL_LIMIT);
}
