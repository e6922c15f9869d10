import { AppError } from '../errors';
import { isSystemKey, type Labels } from './labels';

/** The labels that a user may edit, as `key=value` lines. */
export function labelsToText(labels: Labels = {}): string {
  return Object.entries(labels)
    .filter(([key]) => !isSystemKey(key))
    .map(([key, value]) => `${key}=${value}`)
    .join('\n');
}

/** Also takes commas, and `key: value` as pasted from YAML: neither can occur in a label. */
export function labelsFromText(text: string, field = 'labels'): Labels {
  const labels = new Map<string, string>();
  for (const entry of text.split(/[\r\n,]/).filter((line) => line.trim())) {
    const [, key, value = ''] = /^\s*([^=:]*?)\s*[=:]\s*(.*?)\s*$/.exec(entry) ?? [];
    const fault =
      key === undefined
        ? `${JSON.stringify(entry.trim())} is not key=value.`
        : labels.has(key) && `"${key}" is given twice.`;
    if (fault) throw new AppError('Invalid', fault, { field });
    labels.set(key ?? '', value.replace(/^(["'])(.*)\1$/, '$2'));
  }
  return Object.fromEntries(labels);
}

/** The merge patch that turns one set of labels into another. */
export function labelChanges(before: Labels, after: Labels): Record<string, string | null> {
  const removed = Object.keys(before).filter((key) => !Object.hasOwn(after, key));
  const changed = Object.entries(after).filter(([key, value]) => before[key] !== value);
  return Object.fromEntries([...removed.map((key) => [key, null] as const), ...changed]);
}

/** One `key: value` to a line. A value that a line cannot hold as it is comes in double quotes, with JSON's escapes. */
export function annotationsToText(annotations: Record<string, string>): string {
  const shown = (value: string): string =>
    /^$|^["\s]|\s$|[\p{Cc}\u2028\u2029]/u.test(value) ? JSON.stringify(value) : value;
  return Object.entries(annotations)
    .map(([key, value]) => `${key}: ${shown(value)}`)
    .join('\n');
}

/** It is not YAML, so a value keeps its `#`, its colons and its braces. */
export function annotationsFromText(text: string, field: string): Record<string, string> {
  const refuse = (fault: string): AppError => new AppError('Invalid', fault, { field });
  const annotations = new Map<string, string>();
  for (const line of text.split(/\r?\n/).filter((each) => each.trim())) {
    const [, key, value = ''] = /^([^=:]*)[=:](.*)$/s.exec(line)?.map((part) => part.trim()) ?? [];
    if (key === undefined) throw refuse(`${JSON.stringify(line.trim())} is not key: value.`);
    if (annotations.has(key)) throw refuse(`"${key}" is given twice.`);
    try {
      annotations.set(key, value.startsWith('"') ? (JSON.parse(value) as string) : value);
    } catch {
      throw refuse(
        `The value of "${key}" begins with a quotation mark, so it has to end with one, and write any other as \\".`,
      );
    }
  }
  return Object.fromEntries(annotations);
}
