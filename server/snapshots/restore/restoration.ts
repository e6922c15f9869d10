import { createHash } from 'node:crypto';
import { sortedJson } from '@/lib/json';
import { keyOf, refOf, type OwnerReference, type Ref } from '@/lib/kube/object';
import { NAMESPACES, qualifiedName, resourcePath, type Resource } from '@/lib/kube/resources';
import { Mapper } from '@/lib/mapper/mapper';
import { isKeptByAddon } from '@/lib/schemas/addon';
import type { LiveObject } from '@/lib/snapshots/cascade';
import {
  CRD_TYPE,
  forCopy,
  grantsOf,
  isRestoredLast,
  LEFT_OUT,
  reasonToLeave,
  savedTypes,
  type Content,
} from '@/lib/snapshots/contents';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { contentText, statusText } from '@/lib/snapshots/objects';
import { addChange, addLeftOut, addSkipped } from '@/lib/snapshots/report';
import { Chooser } from '@/lib/snapshots/selection';
import { describeItem } from '@/lib/snapshots/item';
import { KubeClient } from '../../kube/client';
import { isKubeError } from '../../kube/errors';
import type { Visit } from '../../shared-server/explorer';
import type { SavedType } from '../file';
import type { Running } from '../job';
import { listPages, reasonOf } from '../pages';
import { CHANGED_SINCE_CHECK, isNewerThanPlan, liveObject, type Comparison } from './comparison';
import { Owners } from './owners';
import { Pruning } from './pruning';
import type { Source } from './source';
import { Writer } from './writer';

const SERVED_WITHIN_MS = 30_000;
const UNDELETABLE_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

type Digests = Record<'content' | 'status', string>;

/** What is kept of an object that the control plane has now. */
interface Present {
  object: LiveObject;
  digests: Digests;
  /** It may have changed since the plan was made. */
  isNewer: boolean;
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

const hash = (text: string): string => createHash('sha256').update(text).digest('base64');
const digestsOf = (type: string, object: Content): Digests => ({
  content: hash(contentText(type, object)),
  status: hash(statusText(type, object)),
});
const isSame = (a: OwnerReference[] = [], b: OwnerReference[] = []): boolean => sortedJson(a) === sortedJson(b);

/**
 * One pass over a snapshot that makes a control plane match it. A pass that only compares takes the same way, writes
 * nothing, and fills in the `Comparison`. A pass that restores then keeps to that, unless it fills a new clone.
 */
export class Restoration {
  private readonly journal: RestoreJournal;
  private readonly client: KubeClient;
  private readonly chooser: Chooser;
  private readonly owners: Owners;
  private readonly pruning: Pruning;
  /** Undefined while comparing. */
  private readonly writer?: Writer;
  private unlinked: Unlinked[] = [];
  private readonly surplus: LiveObject[] = [];
  /** The UIDs of the owners that objects are given in place of theirs, by the UID of each. */
  private readonly relinked = new Map<string, string[]>();
  private readonly writtenCrds = new Set<string>();

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly source: Source,
    inside: Visit,
    private readonly live: Mapper,
    private readonly comparison: Comparison,
    pass: 'compare' | 'restore',
  ) {
    this.journal = job.journal;
    this.client = inside.client;
    this.chooser = source.chooser;
    this.owners = new Owners(inside.client, [...live.preferred(), ...source.types]);
    this.pruning = new Pruning(job, inside, comparison);
    const mayLift = (type: Resource, name: string): boolean =>
      source.webhooks.has(`${qualifiedName(type)} ${name}`) ||
      comparison.removed.some((each) => each.type === qualifiedName(type) && each.name === name);
    if (pass === 'restore') this.writer = new Writer(job, inside.client, mayLift);
  }

  async run(): Promise<void> {
    const { journal, source } = this;
    for (const item of source.snapshot.skipped) addSkipped(journal, item, `The snapshot lacks it. ${item.reason}`);
    let current: { type: SavedType; present?: Map<string, Present> | null } | undefined;
    const leave = async (): Promise<void> => {
      if (current && journal.prune && !this.writer)
        this.noteSurplus(
          current.type,
          current.present === undefined ? await this.index(current.type) : current.present,
        );
      else if (!journal.prune && current?.present && qualifiedName(current.type) === 'secrets')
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
    if (!this.writer) await this.pruning.plan(this.surplus, source, this.relinked);
    for (const [item, reason] of this.comparison.skipped) addSkipped(journal, item, reason);
  }

  /** Null if the type cannot be read, which is then reported. */
  private async index(type: SavedType): Promise<Map<string, Present> | null> {
    const name = qualifiedName(type);
    const present = new Map<string, Present>();
    await this.awaitServed(type);
    // A CRD that is about to be restored may serve the snapshot's version only then, but it has its objects already.
    const isBeforeCrd = !this.writer && this.comparison.written.has(`${CRD_TYPE} ${name}`) && !this.live.find(type);
    const served = (isBeforeCrd && this.live.find({ ...type, version: undefined })) || type;
    try {
      for await (const { items } of listPages(this.client, served)) {
        await this.job.proceed();
        for (const object of items) {
          const { ownerReferences: owners, deletionTimestamp } = object.metadata;
          present.set(keyOf(object.metadata), {
            object: liveObject(type, object),
            digests: digestsOf(name, object),
            isNewer: isNewerThanPlan(this.journal, object.metadata),
            owners,
            isGoing: deletionTimestamp !== undefined,
            left:
              reasonToLeave(name, object) ??
              (isKeptByAddon(object.metadata) && !deletionTimestamp ? LEFT_OUT.addon : undefined),
          });
        }
      }
    } catch (error) {
      // Its CRD is missing. A comparison leaves it so, and otherwise each object's refusal says as much.
      if (isKubeError(error, 404)) return present;
      const reason = await reasonOf(this.client, name, error);
      const { skipped } = this.comparison;
      if (!skipped.some(([item]) => item.type === name && !item.name)) skipped.push([{ type: name }, reason]);
      return null;
    }
    return present;
  }

  private async awaitServed(type: SavedType): Promise<void> {
    const isServed = (): Promise<boolean> =>
      this.client.request({ method: 'GET', path: resourcePath(type), query: { limit: 1 } }).then(
        () => true,
        (error: unknown) => !isKubeError(error, 404),
      );
    if (this.writtenCrds.has(qualifiedName(type))) await this.job.waitFor(isServed, SERVED_WITHIN_MS, 50);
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
    if (await this.owners.leadToAddon(present?.owners, metadata.namespace))
      return addLeftOut(journal, item, LEFT_OUT.addon);

    const digests = present && digestsOf(name, saved);
    if ((!present || present.digests.content !== digests?.content) && !this.mayWrite(name, saved, present)) return;
    const { references, isMissing } = await this.owners.link(metadata, present?.owners);
    const keepsOwners = isSame(references, present?.owners);
    if (present && !keepsOwners)
      this.relinked.set(
        present.object.uid,
        references.map(({ uid }) => uid),
      );
    const action = !present
      ? 'create'
      : keepsOwners && sortedJson(present.digests) === sortedJson(digests)
        ? 'unchanged'
        : 'change';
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

  /** Whether an object may be created or have its contents replaced. Comparing notes that it will be. */
  private mayWrite(type: string, saved: Content, present: Present | undefined): boolean {
    const { journal, comparison, writer } = this;
    const item = { type, ...saved.metadata };
    if (writer) {
      const isPlanned = !present || journal.kind === 'clone' || comparison.written.has(describeItem(item));
      if (!isPlanned) addLeftOut(journal, item, LEFT_OUT.newer);
      return isPlanned;
    }
    if (present?.isNewer) {
      comparison.skipped.push([present.object, CHANGED_SINCE_CHECK]);
      return false;
    }
    comparison.written.add(describeItem(item));
    if (present) comparison.overwritten.push(present.object);
    const after = grantsOf(type, saved);
    if (after) comparison.rebound.push({ before: present?.object.grants ?? [], after });
    return true;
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
    if (this.writer) {
      const { removed, types } = this.comparison;
      const due = [...types.values()].filter((type) => isRestoredLast(type) === isFinal);
      for (const type of due) await this.awaitServed(type);
      const names = new Set(due.map(qualifiedName));
      return this.pruning.remove(
        removed.filter(({ type }) => names.has(type)),
        this.writer,
      );
    }

    // A type that the snapshot does not know had no objects then, unless the snapshot could not tell.
    const known = new Set(this.source.types.map(qualifiedName));
    const newer = isFinal || this.source.snapshot.skippedCount > 0 ? [] : savedTypes(this.live.preferred());
    for (const type of newer) if (!known.has(qualifiedName(type))) this.noteSurplus(type, await this.index(type));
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
    for (const { object, left, isGoing, isNewer } of present.values()) {
      const isUndeletable = name === NAMESPACES.plural && UNDELETABLE_NAMESPACES.includes(object.name);
      if (left || isGoing || isUndeletable || !this.chooser.has(type, object)) continue;
      this.comparison.types.set(name, type);
      if (isNewer) this.comparison.skipped.push([object, CHANGED_SINCE_CHECK]);
      else this.surplus.push(object);
    }
  }

  /** Helm goes by its latest record of a release, which without prune is not the one that was restored. */
  private noteNewerReleases(type: SavedType, unclaimed: Map<string, Present>): void {
    const refs = [...unclaimed.keys()].map(refOf).filter(({ name }) => name.startsWith('sh.helm.release.'));
    if (refs.some((ref) => this.chooser.has(type, ref)))
      this.job.note(
        'Helm has revisions that the snapshot lacks, and will go on showing them as deployed. Prune removes them.',
      );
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
