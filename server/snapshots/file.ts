import { typeMeta, type Resource } from '@/lib/kube/resources';
import type { Scope } from '@/lib/schemas/scope';
import type { Content } from '@/lib/snapshots/contents';
import { HEADER } from '@/lib/snapshots/format';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { parseLossless, stringifyLossless } from '@/lib/snapshots/json';
import type { Undoes } from '@/lib/snapshots/selection';
import { Archive } from './storage/archive';
import { snapshotFailure } from './storage/store';

/* The lines of a snapshot, as in docs/reference/formats.md: a header, then each type followed by its objects. */

const BATCH = { objects: 500, characters: 4 * 2 ** 20 };

export type SavedType = Resource & { scope: Scope };

export interface Batch {
  type: SavedType;
  objects: Content[];
  /** Of their lines. */
  characters: number;
}

type Named = Pick<SnapshotJournal, 'id' | 'clusterPath' | 'storedAs'>;

export const fileKey = ({ id, clusterPath, storedAs }: Named): string =>
  storedAs ?? `${clusterPath}/${id}.jsonl.gz.age`;

const line = (value: unknown): string => `${stringifyLossless(value)}\n`;

export const headerLine = ({ id, clusterPath, takenAt }: Named & { takenAt?: string }, undoes?: Undoes): string =>
  line({ ...HEADER, id, clusterPath, takenAt: takenAt ?? new Date().toISOString(), undoes });
export const typeLine = ({ group, version, kind, plural, scope }: SavedType): string =>
  line({ type: { group, version, kind, plural, scope } });
export const objectLine = (type: SavedType, object: Content): string => line({ ...typeMeta(type), ...object });
export const endLine = ({ objects, skipped, skippedCount, oneMoment }: SnapshotJournal): string =>
  line({ end: { objects, skipped, skippedCount, oneMoment } });

/** The line of an object that is saved just as the API server wrote it, which is `text`. */
export function verbatimLine(type: SavedType, object: Content, text: string): string {
  // An extension server may indent its JSON. A string cannot hold a bare line break.
  const flat = text.includes('\n') ? text.replaceAll('\n', '') : text;
  // In a list, Kubernetes' own types leave out their kind.
  return object.kind ? `${flat}\n` : `${JSON.stringify(typeMeta(type)).slice(0, -1)},${flat.slice(1)}\n`;
}

/** Every type comes at least once, also if it has no objects. `onUndoes` is called before the first. */
export async function* readBatches(
  archive: Archive,
  snapshot: SnapshotJournal,
  onUndoes?: (undoes: Undoes) => void,
): AsyncIterable<Batch> {
  if (!snapshot.file) throw snapshotFailure('That snapshot did not succeed, so it has nothing to restore.');
  let batch: Batch | undefined;
  for await (const text of archive.read(fileKey(snapshot), snapshot.file)) {
    const entry = parseLossless(text) as Partial<Content> & { type?: SavedType; version?: number; undoes?: Undoes };
    if (entry.metadata && batch) {
      batch.objects.push(entry as Content);
      batch.characters += text.length;
      if (batch.objects.length < BATCH.objects && batch.characters < BATCH.characters) continue;
    } else if (entry.format === HEADER.format && entry.version !== HEADER.version) {
      throw snapshotFailure(`The snapshot has version ${entry.version} of the format. Upgrade Planedeck to read it.`);
    } else if (entry.undoes) {
      onUndoes?.(entry.undoes);
    }
    if (batch) yield batch;
    const type = entry.metadata ? batch?.type : entry.type;
    batch = type && { type, objects: [], characters: 0 };
  }
}
