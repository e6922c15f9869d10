import { isoTime, type HistoryEntry } from './entries';
import type { ActivitySource } from './record';

/* How the history lies in the store. The format is in docs/reference/formats.md. */

export const FILE_FORMAT = { format: 'planedeck-activity', version: 1 } as const;
export const ENTRIES_PER_FILE = 5_000;
/** Files this small are always merged with new entries. */
const TINY = 200;

/** One namespace's entries from one source. `home` is the namespace's UID, or `platform`. */
export interface Stream {
  home: string;
  source: ActivitySource;
}

/** What a file's key says, so that a listing is all the index there is. */
export interface ActivityFile extends Stream {
  key: string;
  first: string;
  last: string;
  count: number;
}

export const prefixOf = (installation: string, home?: string): string =>
  `_activity/${installation}/${home === undefined ? '' : `${home}/`}`;

/** The entries are newest first. `hash` is of them, so that writing them twice leaves one file. */
export function fileKey(installation: string, { home, source }: Stream, entries: HistoryEntry[], hash: string): string {
  const [first, last] = [entries.at(-1), entries[0]].map((entry) => Date.parse(entry?.at ?? ''));
  return `${prefixOf(installation, home)}${source}-${first}-${last}-${entries.length}-${hash.slice(0, 16)}`;
}

const KEY = /^_activity\/[^/]+\/([^/]+)\/(planedeck|kubectl)-(\d{1,14})-(\d{1,14})-(\d+)-[0-9a-f]{16}$/;

export function fileAt(key: string): ActivityFile | undefined {
  const [, home, source, first, last, count] = KEY.exec(key) ?? [];
  if (!home) return undefined;
  const times = { first: isoTime(Number(first)), last: isoTime(Number(last)) };
  return { key, home, source: source as ActivitySource, ...times, count: Number(count) };
}

/**
 * The files of a stream that new entries are merged with. Each one that stays is over twice as large as all smaller ones,
 * so a stream has a handful of small files, and an entry is rewritten only a few times after its first hour.
 */
export function filesToMerge(files: ActivityFile[], added: number): ActivityFile[] {
  const taken: ActivityFile[] = [];
  let total = added;
  for (const file of files.toSorted((a, b) => a.count - b.count)) {
    if (file.count >= ENTRIES_PER_FILE / 2 || file.count > Math.max(TINY, 2 * total)) break;
    taken.push(file);
    total += file.count;
  }
  return taken;
}
