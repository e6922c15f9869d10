import { qualifiedName } from '@/lib/kube/resources';
import { CRD_TYPE, WEBHOOK_TYPES } from '@/lib/snapshots/contents';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { Chooser } from '@/lib/snapshots/selection';
import { readBatches, type Batch, type SavedType } from '../file';
import { Archive } from '../storage/archive';

/** A snapshot that has been read through once, and what a restore must know of it beforehand. */
export interface Source {
  snapshot: SnapshotJournal;
  batches(): AsyncIterable<Batch>;
  types: SavedType[];
  chosenObjects: number;
  /** As `<type> <name>`: the namespaces and CRDs that the chosen objects need. */
  needed: Set<string>;
  /** In the same form: the webhook configurations that are chosen. */
  webhooks: Set<string>;
}

/** Throws if the file is missing, damaged or of another key. */
export async function surveySource(
  archive: Archive,
  snapshot: SnapshotJournal,
  chooser: Chooser,
  onRead?: (objects: number) => Promise<void>,
): Promise<Source> {
  const batches = (): AsyncIterable<Batch> => readBatches(archive, snapshot);
  const source: Source = { snapshot, batches, types: [], chosenObjects: 0, needed: new Set(), webhooks: new Set() };
  for await (const { type, objects } of batches()) {
    const name = qualifiedName(type);
    if (source.types.at(-1) !== type) source.types.push(type);
    for (const { metadata } of objects.filter((object) => chooser.has(type, object.metadata))) {
      source.chosenObjects++;
      source.needed.add(`${CRD_TYPE} ${name}`).add(`namespaces ${metadata.namespace}`);
      if (WEBHOOK_TYPES.includes(name)) source.webhooks.add(`${name} ${metadata.name}`);
    }
    await onRead?.(objects.length);
  }
  return source;
}
