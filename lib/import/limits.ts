import { CST, isAlias, isCollection, isNode, isPair, isScalar, Lexer } from 'yaml';
import type { AppError } from '../errors';
import { MAX_IMPORT_BYTES } from './api';

export const MAX_OBJECTS = 2_000;
const MAX_ALIASES = 1_000;
const MAX_DEPTH = 64;
/** Keys, values and punctuation. A megabyte of real manifests has about half as many. */
const MAX_TOKENS = 300_000;
/** In characters, with every alias written out. */
const MAX_EXPANDED = 2 * MAX_IMPORT_BYTES;

export type Refuse = (offset: number | undefined, fault: string, code?: 'Invalid' | 'TooLarge') => AppError;

const PLAIN_TAG = /^!(!(str|int|float|bool|null|map|seq))?$/;
const TOO_DEEP = `this is nested more than ${MAX_DEPTH} deep`;

/** Parsing a megabyte of brackets or aliases would hold the process for seconds. The lexer alone does not. */
export function screen(text: string, refuse: Refuse): void {
  let [offset, tokens, aliases, markers, depth, inScalar] = [0, 0, 0, 0, 0, false];
  for (const source of new Lexer().lex(text)) {
    const type: CST.TokenType | null = inScalar ? null : CST.tokenType(source);
    inScalar = type === 'scalar';
    if (type === 'flow-error-end') depth = 0;
    // These three are the lexer's own marks, and take no room in the text.
    if (inScalar || type === 'doc-mode' || type === 'flow-error-end') continue;

    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    if (type === 'flow-map-end' || type === 'flow-seq-end') depth--;
    if (depth < 0) throw refuse(offset, `this is not valid YAML or JSON (the "${source}" closes nothing)`);
    if (depth > MAX_DEPTH) throw refuse(offset, TOO_DEEP);
    // No manifest needs another, and the library takes quadratic time over `!!omap`.
    if ((type === 'tag' && !PLAIN_TAG.test(source)) || (type === 'directive-line' && source.startsWith('%TAG')))
      throw refuse(offset, `the tag ${source.slice(0, 40)} is not supported`);
    if (type === 'alias' && ++aliases > MAX_ALIASES)
      throw refuse(offset, `the file has more than ${MAX_ALIASES} aliases`, 'TooLarge');
    if ((type === 'doc-start' || type === 'doc-end') && ++markers > 4 * MAX_OBJECTS)
      throw refuse(offset, `the file has more than ${MAX_OBJECTS} documents`, 'TooLarge');
    if (type !== 'space' && type !== 'newline' && ++tokens > MAX_TOKENS)
      throw refuse(offset, `the file has more than ${MAX_TOKENS} keys, values and separators`, 'TooLarge');
    offset += source.length;
  }
}

/** Measures documents as their aliases would expand them, without expanding any. It also finds repeated keys. */
export function scales(refuse: Refuse): (contents: unknown) => void {
  let total = 0;
  function weigh(node: unknown, anchors: Map<string, number>, depth: number): void {
    if (!isNode(node)) return;
    const at = node.range?.[0];
    if (depth > MAX_DEPTH) throw refuse(at, TOO_DEEP);
    if (isAlias(node)) {
      const weight = anchors.get(node.source);
      if (weight === undefined)
        throw refuse(at, `the alias *${node.source.slice(0, 80)} names no anchor that ends before it`);
      total += weight;
      if (total > MAX_EXPANDED) throw refuse(at, 'aliases expand the file to more than 2 MB', 'TooLarge');
      return;
    }
    const start = total;
    if (node.anchor) anchors.delete(node.anchor);
    total += isScalar(node) ? String(node.value).length + 1 : 1;
    const keys = new Set<string>();
    for (const item of isCollection(node) ? node.items : []) {
      if (isPair(item) && isScalar(item.key) && item.key.value !== '<<') {
        const key = String(item.key.value);
        const hint = depth === 0 ? '. Put "---" between objects' : '';
        if (keys.has(key))
          throw refuse(item.key.range?.[0], `${JSON.stringify(key.slice(0, 80))} is given twice${hint}`);
        keys.add(key);
      }
      for (const part of isPair(item) ? [item.key, item.value] : [item]) weigh(part, anchors, depth + 1);
    }
    if (node.anchor) anchors.set(node.anchor, total - start);
  }
  return (contents) => weigh(contents, new Map(), 0);
}
