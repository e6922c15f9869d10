/*
 * JSON that comes back out as it went in, integers above 2^53 included. In between, such an integer is a marked string.
 * json-with-bigint will not do for writing: it garbles text that ends like `"12n`.
 *
 * Nothing that reads text here recurses or backtracks, and neither does `JSON.parse`, so no input overflows the stack.
 */

/** Of an object in a snapshot. Kubernetes takes 10,000 levels, but `JSON.stringify` overflows the stack long before. */
export const MOST_DEPTH = 1_000;

const MARK = `integer-${crypto.randomUUID()}:`;
const MAY_ROUND = /[:,[\s]-?\d{16}/;
const LONG_INTEGER = /^-?\d{16,}$/;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

const [QUOTE, COMMA, BACKSLASH] = [0x22, 0x2c, 0x5c];
const opens = (code: number): boolean => code === 0x7b || code === 0x5b;
const closes = (code: number): boolean => code === 0x7d || code === 0x5d;

/** The place of the quote that ends the string which begins at `start`, or else the end of the text. */
function endOfString(text: string, start: number): number {
  for (let end = text.indexOf('"', start + 1); end >= 0; end = text.indexOf('"', end + 1)) {
    let backslashes = 0;
    while (text.charCodeAt(end - 1 - backslashes) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return end;
  }
  return text.length;
}

export function parseLossless(text: string): unknown {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  const quoteOrNumber = /"|-?\d[\d.eE+-]*/g;
  let marked = '';
  let copied = 0;
  for (let found = quoteOrNumber.exec(text); found; found = quoteOrNumber.exec(text)) {
    const [token] = found;
    if (token === '"') quoteOrNumber.lastIndex = endOfString(text, found.index) + 1;
    if (!LONG_INTEGER.test(token)) continue;
    marked += `${text.slice(copied, found.index)}"${MARK}${token}"`;
    copied = quoteOrNumber.lastIndex;
  }
  return JSON.parse(marked + text.slice(copied));
}

/** For a value that is nested no deeper than `MOST_DEPTH`. */
export function stringifyLossless(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes(MARK) ? text.replace(MARKED, '$1') : text;
}

/** A map or a list as text, with what is known of it without parsing it. */
export interface Unparsed {
  text: string;
  depth: number;
  /** About how many values it holds, which is what parsing it costs. */
  values: number;
}

/** The map or the list that opens at `start`, or as much of it as the text has. */
export function unparsedAt(text: string, start: number): Unparsed {
  let [level, depth, values, at] = [0, 0, 0, start];
  for (; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at);
    else if (code === COMMA) values++;
    else if (opens(code)) {
      values++;
      if (++level > depth) depth = level;
    } else if (closes(code) && --level === 0) break;
  }
  return { text: text.slice(start, at + 1), depth, values };
}

const ITEMS = /"items"\s*:\s*\[/y;

/** Takes the objects out of a Kubernetes list, each as the server wrote it. `rest` is the list without them. */
export function splitList(text: string): { rest: string; items: Unparsed[] } {
  for (let at = text.indexOf('{') + 1; at < text.length; at++) {
    const code = text.charCodeAt(at);
    ITEMS.lastIndex = at;
    if (code === QUOTE && ITEMS.test(text)) return takeItems(text, ITEMS.lastIndex);
    if (code === QUOTE) at = endOfString(text, at);
    else if (opens(code)) at += unparsedAt(text, at).text.length - 1;
  }
  return { rest: text, items: [] };
}

function takeItems(text: string, start: number): { rest: string; items: Unparsed[] } {
  const items: Unparsed[] = [];
  let at = start;
  for (; at < text.length && !closes(text.charCodeAt(at)); at++) {
    if (text.charCodeAt(at) === QUOTE) at = endOfString(text, at);
    if (!opens(text.charCodeAt(at))) continue;
    const item = unparsedAt(text, at);
    items.push(item);
    at += item.text.length - 1;
  }
  return { rest: text.slice(0, start) + text.slice(at), items };
}
