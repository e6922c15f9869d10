import { qualifiedName } from '@/lib/kube/resources';
import { WEBHOOK_TYPES } from '@/lib/snapshots/contents';
import { describeItem } from '@/lib/snapshots/item';
import type { RestoreJournal, SnapshotJournal } from '@/lib/snapshots/journal';
import { Needs } from '@/lib/snapshots/needs';
import { Chooser, isSameChoice, type Undoes } from '@/lib/snapshots/selection';
import { readBatches, type Batch, type SavedType } from '../file';
import type { Archive } from '../storage/archive';

type Choice = Pick<RestoreJournal, 'chosen' | 'prune' | 'clusterPath'>;

/** How many more characters of snapshots this process may keep in memory, for all its restores together. */
let room = 48 * 2 ** 20;

/**
 * A snapshot as a restore reads it. The first reading that reaches the end has proved the file whole, and has found out
 * what a restore must know beforehand. Reading throws if the file is missing, damaged or of another key.
 */
export class Source {
  chooser: Chooser;
  types: SavedType[] = [];
  chosenObjects = 0;
  /** Of all its objects as JSON, chosen or not. */
  characters = 0;
  /** As `describeItem` gives them: what the chosen objects need. */
  needed = new Set<string>();
  /** In the same form: its webhook configurations, chosen or not. */
  readonly webhooks = new Set<string>();
  private isSurveyed = false;
  private kept?: Batch[];
  private keptCharacters = 0;

  constructor(
    private readonly archive: Archive,
    readonly snapshot: SnapshotJournal,
    private readonly choice: Choice,
    /** Keeps a snapshot in memory if there is room, so that its file is read only once. Call `close` afterwards. */
    private readonly mayKeep = false,
  ) {
    this.chooser = new Chooser(choice.chosen);
  }

  batches(): AsyncIterable<Batch> | Iterable<Batch> {
    return this.isSurveyed ? (this.kept ?? readBatches(this.archive, this.snapshot)) : this.firstReading();
  }

  async survey(onRead?: (objects: number) => Promise<void>): Promise<void> {
    for await (const { objects } of this.batches()) await onRead?.(objects.length);
  }

  close(): void {
    room += this.keptCharacters;
    [this.kept, this.keptCharacters] = [undefined, 0];
  }

  private async *firstReading(): AsyncIterable<Batch> {
    const { chosen, prune, clusterPath } = this.choice;
    // The same choice with prune is an undo, which must also take back what the restore did outside that choice.
    const widen = (undoes: Undoes): void => {
      if (prune && clusterPath === this.snapshot.clusterPath && isSameChoice(chosen, undoes.chosen))
        this.chooser = new Chooser(chosen, undoes.beyond);
    };
    const needs = new Needs();
    this.close();
    [this.types, this.chosenObjects, this.characters, this.kept] = [[], 0, 0, this.mayKeep ? [] : undefined];
    for await (const batch of readBatches(this.archive, this.snapshot, widen)) {
      const { type, objects } = batch;
      const name = qualifiedName(type);
      if (this.types.at(-1) !== type) this.types.push(type);
      for (const object of objects) {
        const isChosen = this.chooser.has(type, object.metadata);
        if (isChosen) this.chosenObjects++;
        if (!this.chooser.isWhole) needs.add(name, object, isChosen);
        if (WEBHOOK_TYPES.includes(name)) this.webhooks.add(describeItem({ ...object.metadata, type: name }));
      }
      this.characters += batch.characters;
      this.keep(batch);
      yield batch;
    }
    this.needed = needs.all();
    this.isSurveyed = true;
  }

  private keep(batch: Batch): void {
    if (!this.kept) return;
    if (batch.characters > room) return this.close();
    room -= batch.characters;
    this.keptCharacters += batch.characters;
    this.kept.push(batch);
  }
}

/** Reads a snapshot through once. */
export async function surveySource(archive: Archive, snapshot: SnapshotJournal, choice: Choice): Promise<Source> {
  const source = new Source(archive, snapshot, choice);
  await source.survey();
  return source;
}
