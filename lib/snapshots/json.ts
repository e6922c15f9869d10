/*
 * JSON that comes back out as it went in, integers above 2^53 included. In between, such an integer is a marked string.
 * json-with-bigint will not do for writing: it garbles text that ends like `"12n`.
 */

const MARK = `integer-${crypto.randomUUID()}:`;
const MAY_ROUND = /[:,[]-?\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const LONG_INTEGER = /^-?\d{16,}$/;
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, 'g');

/** For JSON without spaces, as Kubernetes writes it. */
export function parseLossless(text: string): unknown {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  return JSON.parse(
    text.replace(STRING_OR_NUMBER, (token) => (LONG_INTEGER.test(token) ? `"${MARK}${token}"` : token)),
  );
}

export function stringifyLossless(value: unknown): string {
  const text = JSON.stringify(value);
  return text.includes(MARK) ? text.replace(MARKED, '$1') : text;
}
