import { createHash } from 'node:crypto';
import { sortedJson } from '@/lib/json';
import { keyOf, refOf, type OwnerReference, type Ref } from '@/lib/kube/object';
import { NAMESPACES, qualifiedName, resourcePath, type Resource } from '@/lib/kube/resources';
import { Mapper } from '@/lib/mapper/mapper';
import {
  CRD_TYPE,
  forCopy,
  isRestoredLast,
  LEFT_OUT,
  reasonToLeave,
  savedTypes,
  type Content,
} from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { contentText } from '@/lib/snapshots/objects';
import { addChange, addLeftOut, addSkipped } from '@/lib/snapshots/report';
import { Chooser } from '@/lib/snapshots/selection';
import { KubeClient } from '../../kube/client';
import { isKubeError } from '../../kube/errors';
import type { SavedType } from '../file';
import type { Running } from '../job';
import { listPages, reasonOf } from '../pages';
import { Owners } from './owners';
import type { Source } from './source';
import { Writer } from './writer';

const SERVED_WITHIN_MS = 30_000;
const UNDELETABLE_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** What is kept of an object that the control plane has now. */
interface Present {
  digest: string;
  owners?: OwnerReference[];
  isGoing?: boolean;
  /** A restore leaves it alone, for this reason. */
  left?: string;
}

interface Unlinked {
  type: SavedType;
  saved: Content;
  owners: OwnerReference[];
  isCounted: boolean;
}

const digestOf = (type: string, object: Content): string =>
  createHash('sha256').update(contentText(type, object)).digest('base64');
const isSame = (a: OwnerReference[] = [], b: OwnerReference[] = []): boolean => sortedJson(a) === sortedJson(b);

/** One pass over a snapshot that makes a control plane match it. A preview takes the same way, and writes nothing. */
export class Restoration {
  private readonly journal: RestoreJournal;
  private readonly chooser: Chooser;
  private readonly owners: Owners;
  /** Undefined in a preview. */
  private readonly writer?: Writer;
  private unlinked: Unlinked[] = [];
  private readonly surplus: { type: SavedType; refs: Ref[] }[] = [];
  private readonly writtenCrds = new Set<string>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly source: Source,
    private readonly client: KubeClient,
    private readonly live: Mapper,
  ) {
    const journal = (this.journal = job.journal);
    this.chooser = new Chooser(journal.chosen);
    this.owners = new Owners(client, [...live.preferred(), ...source.types]);
    const mayLift = (type: Resource, name: string): boolean =>
      source.webhooks.has(`${qualifiedName(type)} ${name}`) || (journal.prune && this.chooser.has(type, { name }));
    if (journal.kind !== 'preview') this.writer = new Writer(job, client, mayLift);
  }

  async run(): Promise<void> {
    const { journal, source } = this;
    for (const item of source.snapshot.skipped) addSkipped(journal, item, `The snapshot lacks it. ${item.reason}`);
    let current: { type: SavedType; present?: Map<string, Present> | null } | undefined;
    const leave = async (): Promise<void> => {
      if (current && journal.prune)
        this.noteSurplus(
          current.type,
          current.present === undefined ? await this.index(current.type) : current.present,
        );
      else if (current?.present && qualifiedName(current.type) === 'secrets')
        this.noteNewerReleases(current.type, current.present);
      this.owners.forget();
    };

    for await (const { type, objects } of source.batches()) {
      if (type !== current?.type) {
        await leave();
        // From here on the tenant's own admission is in force, so whatever it could refuse is done first.
        if (current && isRestoredLast(type) && !isRestoredLast(current.type)) await this.settle({ isFinal: false });
        current = { type };
      }
      const wanted = objects.filter(
        ({ metadata }) =>
          this.chooser.has(type, metadata) || source.needed.has(`${qualifiedName(type)} ${metadata.name}`),
      );
      await this.job.advance(objects.length - wanted.length);
      if (wanted.length === 0) continue;
      const present = current.present === undefined ? (current.present = await this.index(type)) : current.present;
      if (present)
        await this.job.each(wanted, (saved) =>
          this.attempt(type, saved.metadata, () => this.place(type, saved, present)),
        );
    }
    await leave();
    await this.settle({ isFinal: true });
  }

  /** Null if the type cannot be read, which is then reported. */
  private async index(type: SavedType): Promise<Map<string, Present> | null> {
    const name = qualifiedName(type);
    const present = new Map<string, Present>();
    const isServed = (): Promise<boolean> =>
      this.client.request({ method: 'GET', path: resourcePath(type), query: { limit: 1 } }).then(
        () => true,
        (error: unknown) => !isKubeError(error, 404),
      );
    if (this.writtenCrds.has(name)) await this.job.waitFor(isServed, SERVED_WITHIN_MS, 50);
    try {
      for await (const { items } of listPages(this.client, type)) {
        await this.job.proceed();
        for (const object of items) {
          const { ownerReferences: owners, deletionTimestamp } = object.metadata;
          present.set(keyOf(object.metadata), {
            digest: digestOf(name, object),
            owners,
            isGoing: deletionTimestamp !== undefined,
            left: reasonToLeave(name, object),
          });
        }
      }
    } catch (error) {
      // Its CRD is missing. A preview leaves it so, and otherwise each object's refusal says as much.
      if (isKubeError(error, 404)) return present;
      addSkipped(this.journal, { type: name }, await reasonOf(this.client, name, error));
      return null;
    }
    return present;
  }

  private async place(type: SavedType, original: Content, all: Map<string, Present>): Promise<void> {
    const { journal, writer } = this;
    const name = qualifiedName(type);
    const { metadata } = original;
    const item = { type: name, ...metadata };
    let present = all.get(keyOf(metadata));
    all.delete(keyOf(metadata));

    const isCopy = this.source.snapshot.clusterPath !== journal.clusterPath;
    const { object: saved, reason = present?.left } = isCopy
      ? forCopy(name, original, this.source.snapshot)
      : { object: original };
    if (reason) addLeftOut(journal, item, reason);
    if (!saved || present?.left) return;
    if (present?.isGoing) {
      const willGo = writer ? await writer.awaitDeletion(type, metadata) : [NAMESPACES.plural, CRD_TYPE].includes(name);
      if (!willGo) return addSkipped(journal, item, 'It is being deleted. Remove its finalizers, and restore again.');
      present = undefined;
    }
    // It is only needed, and is there.
    if (present && !this.chooser.has(type, metadata)) return;

    const { references, isMissing } = await this.owners.link(metadata, present?.owners);
    const action = !present
      ? 'create'
      : present.digest !== digestOf(name, saved) || !isSame(references, present.owners)
        ? 'change'
        : 'unchanged';
    if (action === 'create') await (writer ? writer.create(type, saved, references) : this.owners.plan(type, metadata));
    if (action === 'change') await writer?.update(type, saved, references);
    if (action !== 'unchanged' && name === CRD_TYPE && writer) this.writtenCrds.add(metadata.name);
    if (action !== 'unchanged' || !isMissing) addChange(journal, item, action);
    if (!isMissing) return;
    const { namespace, ownerReferences, managedFields } = metadata;
    const brief = {
      metadata: {
        name: metadata.name,
        namespace,
        ownerReferences,
        managedFields: managedFields?.map(({ manager, subresource }) => ({ manager, subresource })),
      },
    };
    this.unlinked.push({ type, saved: brief, owners: references, isCounted: action !== 'unchanged' });
  }

  /** Links what came before its owner, and prunes. */
  private async settle({ isFinal }: { isFinal: boolean }): Promise<void> {
    const waiting = this.unlinked;
    this.unlinked = [];
    await this.job.each(
      waiting,
      (each) => this.attempt(each.type, each.saved.metadata, () => this.relink(each, isFinal)),
      { counted: false },
    );
    if (!this.journal.prune) return;

    // A type that the snapshot does not know had no objects then, unless the snapshot could not tell.
    const known = new Set(this.source.types.map(qualifiedName));
    const newer = isFinal || this.source.snapshot.skippedCount > 0 ? [] : savedTypes(this.live.preferred());
    for (const type of newer) if (!known.has(qualifiedName(type))) this.noteSurplus(type, await this.index(type));
    for (const { type, refs } of this.surplus.splice(0).reverse())
      await this.job.each(refs, (ref) => this.attempt(type, ref, () => this.prune(type, ref)), { counted: false });
  }

  private async relink(entry: Unlinked, isFinal: boolean): Promise<void> {
    const { type, saved, owners, isCounted } = entry;
    const item = { type: qualifiedName(type), ...saved.metadata };
    const { references, isMissing } = await this.owners.link(saved.metadata, owners);
    const differs = !isSame(references, owners);
    if (differs) await this.writer?.setOwners(type, saved, references);
    const isSettled = isFinal || !isMissing;
    if (!isCounted && (differs || isSettled)) addChange(this.journal, item, differs ? 'change' : 'unchanged');
    if (!isSettled) this.unlinked.push({ ...entry, owners: references, isCounted: isCounted || differs });
    else if (references.length < (saved.metadata.ownerReferences?.length ?? 0))
      addLeftOut(this.journal, item, LEFT_OUT.owner);
  }

  /** What the snapshot's objects have not claimed. Of a type that it could not read whole, nothing is known to be surplus. */
  private noteSurplus(type: SavedType, present: Map<string, Present> | null): void {
    const name = qualifiedName(type);
    const { skipped, skippedCount } = this.source.snapshot;
    if (!present || skippedCount > skipped.length || skipped.some((item) => item.type === name)) return;
    const refs = [...present]
      .flatMap(([key, { left, isGoing }]) => (left || isGoing ? [] : refOf(key)))
      .filter(
        (ref) => this.chooser.has(type, ref) && !(name === 'namespaces' && UNDELETABLE_NAMESPACES.includes(ref.name)),
      );
    this.surplus.push({ type, refs });
  }

  /** Helm goes by its latest record of a release, which without prune is not the one that was restored. */
  private noteNewerReleases(type: SavedType, unclaimed: Map<string, Present>): void {
    const refs = [...unclaimed.keys()].map(refOf).filter(({ name }) => name.startsWith('sh.helm.release.'));
    if (refs.some((ref) => this.chooser.has(type, ref)))
      this.job.note(
        'Helm has revisions that the snapshot lacks, and will go on showing them as deployed. Prune removes them.',
      );
  }

  private async prune(type: SavedType, ref: Ref): Promise<void> {
    const item = { type: qualifiedName(type), ...ref };
    const isNamespace = item.type === NAMESPACES.plural;
    // With no namespace controller, what is in it would stay behind.
    if (isNamespace && !this.chooser.isWhole && !this.journal.chosen.namespaces?.includes(ref.name))
      return addSkipped(this.journal, item, 'To remove a namespace with what is in it, choose it as a namespace.');
    const isHeld = await this.writer?.remove(type, ref);
    if (isNamespace) await this.writer?.awaitDeletion(type, ref);
    else if (isHeld && item.type !== CRD_TYPE)
      this.job.note(`Some ${item.type} that were removed stay until their finalizers have gone.`);
    addChange(this.journal, item, 'remove');
  }

  /** A refusal of one object is reported, and the rest go on. */
  private async attempt(type: SavedType, ref: Ref, work: () => Promise<void>): Promise<void> {
    const name = qualifiedName(type);
    try {
      await work();
    } catch (error) {
      addSkipped(this.journal, { type: name, ...ref }, await reasonOf(this.client, name, error));
    }
  }
}
