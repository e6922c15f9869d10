import type { ScalarTag } from 'yaml';

/*
 * What an unquoted word means to kubectl. That is neither YAML 1.1 nor 1.2: `no` is false and `010` is 8, but `e2`,
 * `1:30` and a date are text. Each reader gives undefined for a word that is not of its kind.
 */

function readNull(word: string): null | undefined {
  return /^(|~|null|Null|NULL)$/.test(word) ? null : undefined;
}

function readBoolean(word: string): boolean | undefined {
  if (/^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/.test(word)) return true;
  return /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/.test(word) ? false : undefined;
}

/** Underscores count for nothing in a word that begins with a digit or a sign. */
const digitsOf = (word: string): string => (/^[-+\d]/.test(word) ? word.replaceAll('_', '') : '');

/** A bigint where a number would round. One that does not fit 64 bits is no integer. */
function readInteger(word: string): number | bigint | undefined {
  const digits = digitsOf(word).replace(/^0b([-+])/, '$10b');
  const [, sign, body] = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d{0,19})$/i.exec(digits) ?? [];
  if (!body) return undefined;
  const size = BigInt(body.replace(/^0(?=\d)/, '0o'));
  if (size >= (sign === '-' ? 2n ** 63n + 1n : sign ? 2n ** 63n : 2n ** 64n)) return undefined;
  const value = sign === '-' ? -size : size;
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

function readFloat(word: string): number | undefined {
  if (/^\.(nan|NaN|NAN)$/.test(word)) return NaN;
  if (/^[-+]?\.(inf|Inf|INF)$/.test(word)) return word.startsWith('-') ? -Infinity : Infinity;
  const digits = word.startsWith('.') ? word.replace(/(?<=\d)_(?=\d)/g, '') : digitsOf(word);
  const isFloat = /^[-+]?(\.\d+|\d+(\.\d*)?)(e[-+]?\d+)?$/i.test(digits) && Number.isFinite(Number(digits));
  return isFloat ? Number(digits) : undefined;
}

const READERS = { null: readNull, bool: readBoolean, int: readInteger, float: readFloat };

/** For the `yaml` package. It reads by these, and when writing quotes any text that one of them would take. */
export const KUBECTL_SCALARS: ScalarTag[] = Object.entries(READERS).map(([name, read]) => ({
  tag: `tag:yaml.org,2002:${name}`,
  default: true,
  test: { test: (word: string) => read(word) !== undefined } as RegExp,
  resolve: read,
}));

/** Options under which the package reads as kubectl does. */
export const AS_KUBECTL = { schema: 'failsafe', customTags: KUBECTL_SCALARS } as const;

/** kubectl reads a key as a value, and then prints that. Undefined where that is an error, or may lose digits. */
export function keyMeant(word: string): string | undefined {
  if (readNull(word) === null) return undefined;
  const exact = readBoolean(word) ?? readInteger(word);
  if (exact !== undefined) return typeof exact === 'bigint' && exact >= 2n ** 63n ? undefined : String(exact);
  return readFloat(word) === undefined || /^[1-9]\d{0,2}\.\d{0,2}[1-9]$/.test(word) ? word : undefined;
}
