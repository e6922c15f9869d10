import { LRUCache } from 'lru-cache';
import { gapEntry, inOrder, isoTime, type HistoryEntry } from '@/lib/activity/entries';
import {
  ENTRIES_PER_FILE,
  FILE_FORMAT,
  fileAt,
  fileKey,
  filesToMerge,
  prefixOf,
  type ActivityFile,
  type Stream,
} from '@/lib/activity/files';
import type { Part } from '@/lib/activity/merge';
import { sha256 } from '../process/hash';
import { log } from '../process/log';
import type { Documents } from '../snapshots/storage/documents';
import { rethrowStoreFailure } from '../snapshots/storage/store';

const UNREADABLE =
  "their file in the store is damaged, encrypted with another key or written by a later release. Planedeck's log names it";

export type FileCache = LRUCache<string, HistoryEntry[]>;

/** For pages that poll. A file never changes, since its key has the hash of its entries. */
export const newFileCache = (): FileCache =>
  new LRUCache({ maxSize: 50_000, sizeCalculation: ({ length }) => length || 1, ttl: 60_000, ttlAutopurge: true });

/**
 * One installation's history in the store. A file is removed only once its entries are in another, and readers take each
 * entry once, so any step can be cut short, repeated, or taken by two leaders at once.
 */
export class ActivityFiles {
  constructor(
    private readonly documents: Documents,
    readonly installation: string,
    private readonly cache?: FileCache,
  ) {}

  /** The files of one home, or of all. */
  async list(home?: string): Promise<ActivityFile[]> {
    const files: ActivityFile[] = [];
    for await (const { key } of this.documents.list(prefixOf(this.installation, home))) {
      const file = fileAt(key);
      if (file) files.push(file);
    }
    return files;
  }

  /** For a reader. One listing can pass a merged file before it is written, and reach the old ones after they have gone. */
  async listTwice(home?: string): Promise<ActivityFile[]> {
    const both = [...(await this.list(home)), ...(await this.list(home))];
    return [...new Map(both.map((file) => [file.key, file])).values()];
  }

  /** Adds entries to a stream, and merges its small files with them. */
  async append(stream: Stream, added: HistoryEntry[]): Promise<void> {
    const own = (await this.list(stream.home)).filter(({ source }) => source === stream.source);
    const read = await Promise.all(
      filesToMerge(own, added.length).map(async (file) => ({ file, entries: await this.read(file) })),
    );
    const sound = read.flatMap(({ file, entries }) => (Array.isArray(entries) ? { file, entries } : []));
    const written = await this.write(stream, inOrder([...added, ...sound.flatMap(({ entries }) => entries)]));
    for (const { file } of sound) if (!written.includes(file.key)) await this.remove(file);
  }

  /** The entries are in order. It resolves to the keys of their files. */
  async write(stream: Stream, all: HistoryEntry[]): Promise<string[]> {
    const keys: string[] = [];
    for (let at = 0; at < all.length; at += ENTRIES_PER_FILE) {
      const entries = all.slice(at, at + ENTRIES_PER_FILE);
      const key = fileKey(this.installation, stream, entries, sha256(JSON.stringify(entries)));
      await this.documents.write(key, { ...FILE_FORMAT, entries });
      keys.push(key);
    }
    return keys;
  }

  /** Erases a file's entries from before a time. A file that cannot be read goes once all of it is that old. */
  async trim(file: ActivityFile, cutoff: string): Promise<void> {
    if (file.first >= cutoff) return;
    const entries = file.last < cutoff ? [] : await this.read(file);
    if (!Array.isArray(entries)) return;
    await this.write(
      file,
      entries.filter(({ at }) => at >= cutoff),
    );
    await this.remove(file);
  }

  remove({ key }: ActivityFile): Promise<void> {
    return this.documents.remove(key);
  }

  async read({ key }: ActivityFile): Promise<HistoryEntry[] | 'gone' | 'unreadable'> {
    const known = this.cache?.get(key);
    if (known) return known;
    const { value, fault } = await this.documents.open(key).catch(rethrowStoreFailure);
    if (value === undefined && !fault) return 'gone';
    // A file that opens was written by Planedeck, so its entries need no check.
    const { format, version, entries } = (value ?? {}) as {
      format?: string;
      version?: number;
      entries: HistoryEntry[];
    };
    if (format !== FILE_FORMAT.format || version !== FILE_FORMAT.version) {
      log.warn('cannot read a file of activity', { key, cause: fault ?? 'is of a later release.' });
      return 'unreadable';
    }
    this.cache?.set(key, entries);
    return entries;
  }

  /**
   * For `merged`. `relist` gives the parts that a home has gained since it was listed. A file that cannot be read gives
   * a gap, which is placed before `until`.
   */
  partOf(file: ActivityFile, relist: (home: string) => Promise<Part[]>, until = Infinity): Part {
    const { key, home, first, last, count } = file;
    return {
      first,
      last,
      read: async () => {
        const entries = await this.read(file);
        if (entries === 'gone') return { entries: [], instead: await relist(home) };
        if (entries !== 'unreadable') return { entries };
        const place = { at: isoTime(Math.min(Date.parse(last), until - 1)), id: key.slice(-12) };
        return { entries: [gapEntry(place, { from: first, to: last, entries: count }, UNREADABLE)] };
      },
    };
  }
}
