import { qualifiedName } from '@/lib/kube/resources';
import { CRD_TYPE, WEBHOOK_TYPES } from '@/lib/snapshots/contents';
import type { RestoreJournal, SnapshotJournal } from '@/lib/snapshots/journal';
import { Chooser, isSameChoice, type Undoes } from '@/lib/snapshots/selection';
import { readBatches, type Batch, type SavedType } from '../file';
import { Archive } from '../storage/archive';

/** A snapshot that has been read through once, and what a restore must know of it beforehand. */
export interface Source {
  snapshot: SnapshotJournal;
  batches(): AsyncIterable<Batch>;
  chooser: Chooser;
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
  { chosen, prune, clusterPath }: Pick<RestoreJournal, 'chosen' | 'prune' | 'clusterPath'>,
  onRead?: (objects: number) => Promise<void>,
): Promise<Source> {
  const batches = (): AsyncIterable<Batch> => readBatches(archive, snapshot);
  const chooser = new Chooser(chosen);
  const source: Source = {
    snapshot,
    batches,
    chooser,
    types: [],
    chosenObjects: 0,
    needed: new Set(),
    webhooks: new Set(),
  };
  // The same choice with prune is an undo, which must also take back what the restore did outside that choice.
  const widen = (undoes: Undoes): void => {
    if (prune && clusterPath === snapshot.clusterPath && isSameChoice(chosen, undoes.chosen))
      source.chooser = new Chooser(chosen, undoes.beyond);
  };
  for await (const { type, objects } of readBatches(archive, snapshot, widen)) {
    const name = qualifiedName(type);
    if (source.types.at(-1) !== type) source.types.push(type);
    for (const { metadata } of objects.filter((object) => source.chooser.has(type, object.metadata))) {
      source.chosenObjects++;
      source.needed.add(`${CRD_TYPE} ${name}`).add(`namespaces ${metadata.namespace}`);
      if (WEBHOOK_TYPES.includes(name)) source.webhooks.add(`${name} ${metadata.name}`);
    }
    await onRead?.(objects.length);
  }
  return source;
}
