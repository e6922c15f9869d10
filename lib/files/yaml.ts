import {
  Composer,
  CST,
  isAlias,
  isCollection,
  isNode,
  isPair,
  isScalar,
  Lexer,
  LineCounter,
  Parser,
  type Document,
  type Tags,
} from 'yaml';
import { AppError } from '../errors';
import { lineError } from './text';

const MAX_DEPTH = 64;
const MAX_DOCUMENTS = 8_000;
/** Keys, values and separators for each byte allowed. Real manifests have about half as many. */
const TOKEN_SHARE = 0.3;
/** No manifest needs another, and the library takes quadratic time over `!!omap`. */
const PLAIN_TAG = /^(!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq|merge))$/;

/** The library's own check for repeated keys is quadratic. */
const COMMON = { uniqueKeys: false, resolveKnownTags: false, logLevel: 'silent' } as const;

/** kubectl reads YAML 1.1, and leaves what looks like a date as text. */
const AS_KUBECTL = {
  version: '1.1',
  customTags: (tags: Tags) => tags.filter((tag) => typeof tag === 'string' || PLAIN_TAG.test(tag.tag)),
  stringKeys: true,
} as const;

interface Options {
  /** The largest file of this kind. Aliases may double it, and there may be one alias for each kilobyte. */
  maxBytes: number;
  /** Keeps a value such as `007` or `no` as it was typed, and leaves repeated keys and bare text to the caller. */
  asTyped?: boolean;
}

export interface YamlFile {
  documents: Document[];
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

  const composer = new Composer({ ...COMMON, ...(options.asTyped ? { schema: 'failsafe' } : AS_KUBECTL) });
  const documents = [...composer.compose(tokensOf(text, lineCounter, options))].filter(
    ({ contents }) => !options.asTyped || isCollection(contents),
  );

  const check = limitChecker(lineOf, options);
  for (const {
    errors: [error],
    contents,
  } of documents) {
    if (error)
      throw lineError(lineAt(error.pos[0]), syntaxFault(error.message, text.split('\n')[lineAt(error.pos[0]) - 1]));
    check(contents);
  }
  return { documents, lineOf };
}

/**
 * What the library's `parseAllDocuments` composes, but stopped at a limit. That call runs out of stack on deep nesting,
 * and if a regular expression is being compiled just then, V8 ends the whole process, even from a worker.
 */
function* tokensOf(text: string, lineCounter: LineCounter, { maxBytes }: Options): Generator<CST.Token> {
  const parser = new Parser(lineCounter.addNewLine);
  const refuse = (fault: string, code?: 'TooLarge'): AppError => lineError(lineCounter.lineStarts.length, fault, code);
  let [tokens, documents] = [0, 0];
  lineCounter.addNewLine(0);
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) {
      if (token.type === 'error' && /^[\]}]$/.test(lexeme))
        throw refuse(`this is not valid YAML or JSON (the "${lexeme}" closes nothing)`);
      yield token;
    }
    // The stack holds the document and the current value too.
    if (parser.stack.length > MAX_DEPTH + 2) throw refuse(`this is nested more than ${MAX_DEPTH} deep`);
    if ((lexeme === '---' || lexeme === '...') && ++documents > MAX_DOCUMENTS)
      throw refuse(`the file has more than ${MAX_DOCUMENTS} documents`, 'TooLarge');
    if (lexeme !== CST.SCALAR && lexeme.trim() && ++tokens > maxBytes * TOKEN_SHARE)
      throw refuse(`the file has more than ${maxBytes * TOKEN_SHARE} keys, values and separators`, 'TooLarge');
  }
  yield* parser.end();
}

function syntaxFault(message: string, line = ''): string {
  if (line.includes('\u00A0')) return 'this has a no-break space, as text copied from a web page may. Type a plain one';
  return `this is not valid YAML or JSON (${message.slice(0, 200)})`;
}

/** Measures documents as their aliases would expand them, without expanding any. It also finds repeated keys. */
function limitChecker(lineOf: YamlFile['lineOf'], { maxBytes, asTyped }: Options): (contents: unknown) => void {
  let [size, aliases] = [0, 0];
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
      if (size > 2 * maxBytes)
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
  return (contents) => check(contents, new Map(), true);
}
