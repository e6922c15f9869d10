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
export function labelsFromText(text: string): Labels {
  const labels = new Map<string, string>();
  for (const entry of text.split(/[\r\n,]/).filter((line) => line.trim())) {
    const [, key, value = ''] = /^\s*([^=:]*?)\s*[=:]\s*(.*?)\s*$/.exec(entry) ?? [];
    const fault =
      key === undefined
        ? `${JSON.stringify(entry.trim())} is not key=value.`
        : labels.has(key) && `"${key}" is given twice.`;
    if (fault) throw new AppError('Invalid', fault, { field: 'labels' });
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
