import {
  Composer,
  CST,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  Parser,
  visit,
  type Document,
  type Scalar,
  type YAMLError,
  type YAMLMap,
} from 'yaml';
import { AppError } from '../errors';
import { isMap as isJsonMap, MAX_DEPTH } from '../json';
import { AS_KUBECTL, keyMeant } from '../kube/yaml-scalars';
import { lineError } from './text';

const MAX_DOCUMENTS = 40_000;
/** Keys, values and separators for each byte allowed. Real manifests have about half as many. */
const TOKEN_SHARE = 0.3;
/** No manifest needs another, and the library takes quadratic time over `!!omap`. */
const PLAIN_TAG = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge))$/;

/** The library's own check for repeated keys is quadratic. */
const COMMON = { uniqueKeys: false, resolveKnownTags: false, logLevel: 'silent' } as const;

interface Options {
  /** The largest document. Aliases may double it, and a file may have one alias for each of its kilobytes. */
  maxBytes: number;
  /** Keeps a value such as `007` or `no` as it was typed, and leaves repeated keys and bare text to the caller. */
  asTyped?: boolean;
}

export interface YamlFile {
  /** Each is read only when it is asked for, so a long file takes the memory of one. */
  documents: Iterable<Document>;
  lineOf(node: unknown): number;
}

/** The one reader of YAML or JSON that a user brings. A megabyte takes seconds, so a server calls it in a worker. */
export function readYaml(text: string, options: Options): YamlFile {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const lineOf = (node: unknown): number => lineAt(isNode(node) ? node.range?.[0] : 0);
  if (text.includes('\0'))
    throw new AppError(
      'Invalid',
      'The file has NUL characters, as UTF-16 without a byte order mark does. Save it as UTF-8.',
    );

  const stray = options.asTyped ? null : /[\x01-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]/.exec(text);
  if (stray) {
    const code = stray[0].charCodeAt(0).toString(16).padStart(4, '0');
    const fault = `this has the invisible character U+${code.toUpperCase()}. Remove it, or write it as "\\u${code}" in double quotes`;
    throw lineError(text.slice(0, stray.index).split('\n').length, fault);
  }

  const composer = new Composer({
    ...COMMON,
    ...(options.asTyped ? { schema: 'failsafe' } : { ...AS_KUBECTL, stringKeys: true }),
  });
  const check = limitChecker(lineOf, options);
  function* documents(): Generator<Document> {
    for (const document of composer.compose(tokensOf(text, lineCounter, options))) {
      if (options.asTyped && !isCollection(document.contents)) continue;
      const [error] = document.errors;
      if (error) throw syntaxError(text, document, error, lineAt);
      check(document.contents);
      yield document;
    }
  }
  return { documents: documents(), lineOf };
}

/**
 * What the library's `parseAllDocuments` composes, but stopped at a limit. That call runs out of stack on deep nesting,
 * and if a regular expression is being compiled just then, V8 ends the whole process, even from a worker.
 */
function* tokensOf(text: string, lineCounter: LineCounter, { maxBytes }: Options): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  const refuse = (fault: string, code?: 'TooLarge'): AppError => lineError(lineCounter.lineStarts.length, fault, code);
  let [tokens, documents, start] = [0, 0, 0];
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error' && /^[\]}]$/.test(lexeme))
        throw refuse(`this is not valid YAML or JSON (the "${lexeme}" closes nothing)`);
      yield token;
    }
    // The stack holds the document and the current value too.
    if (parser.stack.length > MAX_DEPTH + 2) throw refuse(`this is nested more than ${MAX_DEPTH} deep`);
    if (lexeme === '---' || lexeme === '...') [tokens, documents, start] = [0, documents + 1, parser.offset];
    if (documents > MAX_DOCUMENTS) throw refuse(`the file has more than ${MAX_DOCUMENTS} documents`, 'TooLarge');
    if (parser.offset - start > maxBytes)
      throw refuse(
        `this document is over the limit of ${maxBytes / 1e6} MB. Put "---" between its objects`,
        'TooLarge',
      );
    if (lexeme !== CST.SCALAR && lexeme.trim() && ++tokens > maxBytes * TOKEN_SHARE)
      throw refuse(`this document has more than ${maxBytes * TOKEN_SHARE} keys, values and separators`, 'TooLarge');
  }
  yield* parser.end();
}

/** The library notices that something was never closed only where it gives up, which may be the end of the file. */
function syntaxError(text: string, document: Document, error: YAMLError, lineAt: (offset: number) => number): AppError {
  const line = lineAt(Math.min(error.pos[0], text.trimEnd().length));
  let unclosed: AppError | undefined;
  visit(document, {
    Value(_, node) {
      const [start = 0, end = 0] = node.range ?? [];
      if (lineAt(start) > line || lineAt(end) < line) return visit.SKIP;
      const [first = '', last] = [
        text[start],
        text
          .slice(start + 1, end)
          .trimEnd()
          .at(-1),
      ];
      const isQuoted = isScalar(node) && /["']/.test(first) && node.type !== 'PLAIN';
      const isBracketed = isCollection(node) && node.flow === true && /[[{]/.test(first);
      // A quotation that lacks its end runs on to the next one's beginning.
      const isAtError = Math.abs(error.pos[0] - end) <= 1 || error.code === 'MULTILINE_IMPLICIT_KEY';
      const runsOn = isQuoted && lineAt(start) < lineAt(end - 1) && isAtError;
      if (runsOn || (isQuoted && last !== first) || (isBracketed && last !== (first === '[' ? ']' : '}')))
        unclosed = lineError(lineAt(start), `the ${isQuoted ? 'quotation mark' : 'bracket'} ${first} is not closed`);
      return isQuoted && unclosed ? visit.BREAK : undefined;
    },
  });
  if (text.split('\n')[line - 1]?.includes('\u00A0'))
    return lineError(line, 'this has a no-break space, as text copied from a web page may. Type a plain one');
  return unclosed ?? lineError(line, `this is not valid YAML or JSON (${error.message.slice(0, 200)})`);
}

/** Measures documents as their aliases would expand them, without expanding any. It also finds repeated keys. */
function limitChecker(lineOf: YamlFile['lineOf'], { maxBytes, asTyped }: Options): (contents: unknown) => void {
  let [size, aliases, added] = [0, 0, 0];
  function check(node: unknown, anchors: Map<string, number>, isRoot = false): void {
    if (!isNode(node)) return;
    const refuse = (fault: string, code?: 'TooLarge'): AppError => lineError(lineOf(node), fault, code);
    if (node.tag && !PLAIN_TAG.test(node.tag))
      throw refuse(`the tag ${node.tag.replace('tag:yaml.org,2002:', '!!').slice(0, 40)} is not supported`);
    if (isAlias(node)) {
      const expanded = anchors.get(node.source);
      if (expanded === undefined)
        throw refuse(`the alias *${node.source.slice(0, 80)} names no anchor that ends before it`);
      if (++aliases > maxBytes / 1000) throw refuse(`the file has more than ${maxBytes / 1000} aliases`, 'TooLarge');
      size += expanded;
      added += expanded;
      if (Math.max(size, added) > 2 * maxBytes)
        throw refuse(`aliases expand the file to more than ${(2 * maxBytes) / 1e6} MB`, 'TooLarge');
      return;
    }
    const start = size;
    if (node.anchor) anchors.delete(node.anchor);
    size += isScalar(node) ? String(node.value).length + 1 : 1;
    const keys = new Set<string>();
    for (const item of isCollection(node) ? node.items : []) {
      if (!asTyped && isPair(item) && isScalar(item.key) && item.key.value !== '<<') {
        const key = String(item.key.value);
        const hint = isRoot ? '. Put "---" between objects' : '';
        if (keys.has(key))
          throw lineError(lineOf(item.key), `${JSON.stringify(key.slice(0, 80))} is given twice${hint}`);
        keys.add(key);
      }
      for (const part of isPair(item) ? [item.key, item.value] : [item]) check(part, anchors);
    }
    if (node.anchor) anchors.set(node.anchor, size - start);
  }
  return (contents) => {
    size = 0;
    check(contents, new Map(), true);
  };
}

/** A document that `readYaml` has checked, as the JSON that kubectl would send. */
export function jsonOf(contents: unknown, lineOf: (node: unknown) => number, { keepsBigints = false } = {}): unknown {
  const anchors = new Map<string, unknown>();
  const refuse = (node: unknown, fault: string): AppError => lineError(lineOf(node), fault);

  function valueOf(node: unknown): unknown {
    if (isAlias(node)) return anchors.get(node.source);
    if (!isScalar(node) && !isSeq(node) && !isMap(node)) return null;
    const value = isScalar(node) ? scalarOf(node) : isSeq(node) ? node.items.map(valueOf) : mapOf(node);
    if (node.anchor) anchors.set(node.anchor, value);
    return value;
  }

  function scalarOf(node: Scalar): unknown {
    const { value, source = '' } = node;
    if (typeof value === 'bigint' ? keepsBigints : typeof value !== 'number' || Number.isFinite(value)) return value;
    throw refuse(node, `the number ${source.slice(0, 80)} cannot be kept exactly. If it is text, put it in quotes`);
  }

  /** In kubectl a merge overrides the keys above it, and of several that are merged at once the first wins. */
  function mapOf({ items }: YAMLMap): object {
    const fields = new Map<string, unknown>();
    const written = new Set<string>();
    for (const { key, value } of items) {
      const word = String(valueOf(key) ?? '');
      const isPlain = !isScalar(key) || (key.type === 'PLAIN' && !key.tag);
      if (isPlain && word === '<<') {
        for (const merged of [valueOf(value)].flat().reverse()) {
          if (!isJsonMap(merged)) throw refuse(key, 'only maps can be merged with "<<"');
          for (const [name, inner] of Object.entries(merged)) fields.set(name, inner);
        }
        continue;
      }
      const name = isPlain ? keyMeant(word) : word;
      if (name === undefined)
        throw refuse(key, `the key "${word.slice(0, 80)}" is not text to kubectl. Put it in quotes`);
      if (written.has(name))
        throw refuse(key, `kubectl reads this key as "${name}", which is given twice. Put it in quotes`);
      written.add(name);
      fields.set(name, valueOf(value));
    }
    return Object.fromEntries(fields);
  }

  return valueOf(contents);
}

/** Blanks a Markdown fence, and parts JSON objects that follow one another as jq prints them. No line moves. */
export function asDocuments(text: string): string {
  const unfenced = text.replace(/^```\w*[ \t]*$/gm, '');
  return /^\s*\{/.test(unfenced) ? unfenced.replace(/\}(\s*\n)\{/g, '}$1--- {') : unfenced;
}
