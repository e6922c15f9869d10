import { LABEL_LIMIT } from '../kube/dns';
import type { GeneratedName, NamePart } from './api';
import { cutTo, cutToWord, DASH, generated, hash8, part, textOf } from './parts';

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

/** A rendered template: literal text, with `NAME` wherever `.Name` goes. */
export const NAME = Symbol('.Name');
export type Piece = string | typeof NAME;

export type Template = { pieces: Piece[] } | { fault: string };

const ACTION = /(?:\s*\{\{-\s|\{\{)(.*?)(?:\s-\}\}\s*|\}\})/gs;
const TOKEN = /"[^"\\]*"|\||[^\s|]+/g;

/**
 * Evaluates the part of Go's text/template that hostnames use: fields, plain strings, `printf` with `%s` or `%v`,
 * pipes, comments and trim markers. Anything else is a fault, because a guess could name another tenant's host.
 */
export function parseTemplate(template: string): Template {
  const pieces: Piece[] = [];
  for (const [index, chunk] of template.split(ACTION).entries()) {
    const isAction = index % 2 === 1;
    if (!isAction && chunk.includes('{{')) return { fault: 'has a "{{" that is never closed' };
    const value = isAction ? evaluateAction(chunk) : [chunk];
    if (!value) return { fault: `uses {{${chunk}}}, which Planedeck cannot evaluate` };
    pieces.push(...value);
  }
  return { pieces: pieces.filter((piece) => piece !== '') };
}

function evaluateAction(action: string): Piece[] | undefined {
  if (/^\/\*((?!\*\/).)*\*\/$/s.test(action)) return [];
  const commands: string[][] = [[]];
  for (const token of action.match(TOKEN) ?? []) {
    if (token === '|') commands.push([]);
    else commands.at(-1)?.push(token);
  }
  const [first = [], ...rest] = commands;
  if (rest.length === 0 && first.length === 1 && /^\.(?!Name$)[A-Za-z_]\w*$/.test(first[0] ?? ''))
    return ['<no value>'];

  let value = first.length === 1 ? operand(first[0] ?? '') : printf(first);
  for (const command of rest) value &&= printf(command, value);
  return value;
}

function operand(token: string): Piece[] | undefined {
  if (token === '.Name' || token === '$.Name') return [NAME];
  return /^"[^"\\]*"$/.test(token) ? [token.slice(1, -1)] : undefined;
}

function printf([command, formatToken = '', ...tokens]: string[], piped?: Piece[]): Piece[] | undefined {
  const [format] = operand(formatToken) ?? [];
  if (command !== 'printf' || typeof format !== 'string') return undefined;
  const values = [...tokens.map(operand), ...(piped ? [piped] : [])];
  const literals = format.split(/%[sv]/);
  const fits = literals.length === values.length + 1 && !literals.some((text) => text.includes('%'));
  if (!fits || values.includes(undefined)) return undefined;
  return literals.flatMap((text, index) => [text, ...(values[index] ?? [])]);
}
