import pLimit from 'p-limit';
import { keyOf, refOf, type ObjectMeta, type OwnerReference } from '@/lib/kube/object';
import { NAMESPACES, qualifiedName, resourcePath, SECRETS } from '@/lib/kube/resources';
import type { Mapper } from '@/lib/mapper/mapper';
import { isContainer, type LiveObject } from '@/lib/snapshots/cascade';
import {
  CRD_TYPE,
  forCopy,
  grantsOf,
  isOfItsHost,
  isRestoredLast,
  LEFT_OUT,
  reasonToLeave,
  savedTypes,
  type Content,
} from '@/lib/snapshots/contents';
import { ADVICE, tokensLeftOut, verdictOn } from '@/lib/snapshots/differences';
import { describeItem } from '@/lib/snapshots/item';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { ruleOf } from '@/lib/snapshots/kinds';
import { retiredVersions } from '@/lib/snapshots/objects';
import { withOwners } from '@/lib/snapshots/ownership';
import type { Item } from '@/lib/snapshots/report';
import { canonicalText } from '@/lib/snapshots/values';
import { mayHaveLostDisk } from '@/lib/snapshots/volumes';
import { isKubeError } from '../../kube/errors';
import type { Visit } from '../../shared-server/explorer';
import type { SavedType } from '../file';
import type { Running } from '../job';
import { listPages } from '../pages';
import { Admission } from './admission';
import { Binder } from './binder';
import { CHANGED_SINCE_CHECK, type Comparison } from './comparison';
import { Deletions } from './deletions';
import { FinalCheck } from './final-check';
import { Outcomes } from './outcomes';
import { Owners } from './owners';
import { digestsOf, gapOf, presentOf, sizeOf, type Present } from './present';
import { Pruning } from './pruning';
import { Obstacle, Requests } from './requests';
import type { Source } from './source';
import { Writer, type Written } from './writer';

const SERVED_WITHIN_MS = 30_000;
const OBJECTS_AT_ONCE = 16;
const UNDELETABLE_NAMESPACES = ['default', 'kube-system', 'kube-public', 'kube-node-lease'];

/** An object that fails gets a further turn once pruning may have made room for it, and a last one at the end. */
type Turn = 'first' | 'further' | 'last';

/** An object that came before one of its owners. */
interface Unlinked {
  item: Item & ObjectMeta;
  uid?: string;
  owners: OwnerReference[];
}

const itemOf = (type: SavedType, { metadata: { namespace, name } }: Content): Item & ObjectMeta => ({
  type: qualifiedName(type),
  namespace,
  name,
});

/**
 * One pass over a snapshot that makes a control plane match it. A pass that only compares takes the same way, writes
 * nothing, and fills in the `Comparison`. A pass that restores then keeps to that, unless it fills a new clone.
 */
export class Restoration {
  private readonly journal: RestoreJournal;
  private readonly outcomes: Outcomes;
  private readonly requests: Requests;
  private readonly admission: Admission;
  private readonly owners: Owners;
  private readonly deletions: Deletions;
  private readonly binder: Binder;
  private readonly pruning: Pruning;
  private readonly check: FinalCheck;
  /** Undefined while comparing. */
  private readonly writer?: Writer;
  private readonly isCopy: boolean;
  /** The snapshot was taken of another control plane, or of one that was lost and is now made anew. */
  private readonly isElsewhere: boolean;
  /** The objects that need another turn, as `describeItem` gives them. */
  private pending = new Set<string>();
  private unlinked: Unlinked[] = [];
  private readonly surplus: LiveObject[] = [];
  /** The UIDs of the owners that objects are given in place of theirs, by the UID of each. */
  private readonly relinked = new Map<string, string[]>();
  private readonly writtenCrds = new Set<string>();
  /** The objects that move to another stored version, which keeps only the fields that it knows. */
  private readonly converted: LiveObject[] = [];

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly source: Source,
    inside: Visit,
    private readonly live: Mapper,
    private readonly comparison: Comparison,
    pass: 'compare' | 'restore',
  ) {
    const mayPass = (type: string, name: string): boolean =>
      source.webhooks.has(`${type} ${name}`) ||
      comparison.removed.some((each) => each.type === type && each.name === name);
    this.journal = job.journal;
    this.isCopy = source.snapshot.clusterPath !== job.journal.clusterPath;
    this.isElsewhere = this.isCopy || job.journal.kind === 'clone' || job.journal.recovery !== undefined;
    this.outcomes = new Outcomes(job.journal);
    this.admission = new Admission(job, inside.client, live, mayPass);
    const exempt = pass === 'restore' ? (webhook: string) => this.admission.exempt(webhook) : undefined;
    this.requests = new Requests(job, inside.client, exempt);
    this.owners = new Owners(this.requests, [...live.preferred(), ...source.types]);
    this.deletions = new Deletions(job, this.requests);
    this.binder = new Binder(job, this.requests, this.outcomes);
    this.pruning = new Pruning(job, inside, comparison, this.requests, this.deletions);
    this.check = new FinalCheck(this.requests, this.outcomes);
    if (pass === 'restore') this.writer = new Writer(job, this.requests, this.admission, this.isElsewhere);
  }

  async run(): Promise<void> {
    if (this.writer) await this.admission.read();
    await this.placeAll();
    if (this.writer) {
      await this.settle('last');
      // What the first round finds missing is written once more, and the second round looks only at that.
      for (const isLastRound of [false, true])
        await this.revisit(await this.check.doubts(), 'last', (type, saved) => this.judge(type, saved, isLastRound));
    } else {
      await this.relink('last');
      await this.planRemovals();
    }
    await this.reportWhatSnapshotLacks();
    for (const [item, reason] of this.comparison.skipped) this.outcomes.skip(item, reason);
  }

  /** Gives every object its first turn, in the order of the file. */
  private async placeAll(): Promise<void> {
    const { journal, source } = this;
    const limit = pLimit(OBJECTS_AT_ONCE);
    let current: { type: SavedType; present?: Map<string, Present> | null } | undefined;
    let underWay = Promise.resolve();
    let hasSettled = !this.writer;
    const leaveType = async (): Promise<void> => {
      await underWay;
      if (current && journal.prune && !this.writer)
        this.noteSurplus(
          current.type,
          current.present === undefined ? await this.index(current.type) : current.present,
        );
      else if (!journal.prune && current?.present && qualifiedName(current.type) === 'secrets')
        this.noteNewerReleases(current.type, current.present);
      this.owners.forget();
    };

    try {
      for await (const { type, objects } of source.batches()) {
        if (type !== current?.type) {
          await leaveType();
          // From here on the tenant's own admission is in force, so whatever it could refuse is done first.
          if (isRestoredLast(type) && !hasSettled) await this.settle('further');
          hasSettled ||= isRestoredLast(type);
          current = { type };
          this.owners.learn(type);
        }
        const wanted = objects.filter(
          (each) => source.chooser.has(type, each.metadata) || source.needed.has(describeItem(itemOf(type, each))),
        );
        await this.job.advance(objects.length - wanted.length);
        if (wanted.length === 0) continue;
        const all = current.present === undefined ? (current.present = await this.index(type)) : current.present;
        if (!all) continue;
        const placeOne = (saved: Content): Promise<void> => {
          const present = all.get(keyOf(saved.metadata));
          all.delete(keyOf(saved.metadata));
          return this.attempt(type, saved, 'first', () => this.place(type, saved, present, 'first'));
        };
        // The next batch is read while this one is written, so that the control plane never waits for the file.
        const earlier = underWay;
        underWay = this.job.each(wanted, (saved) => limit(placeOne, saved));
        underWay.catch(() => undefined);
        await earlier;
      }
      await leaveType();
    } finally {
      await underWay.catch(() => undefined);
    }
    if (!hasSettled) await this.settle('further');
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
      await this.requests.retrying(`LIST ${name}`, async () => {
        for await (const { items } of listPages(this.requests.client, served)) {
          await this.job.proceed();
          for (const object of items) present.set(keyOf(object.metadata), presentOf(this.journal, type, object));
        }
      });
    } catch (error) {
      // Its CRD is missing. A comparison leaves it so, and otherwise each object's refusal says as much.
      if (isKubeError(error, 404)) return present;
      this.comparison.skipped.push([{ type: name }, await this.requests.explain(name, error)]);
      return null;
    }
    return present;
  }

  private async awaitServed(type: SavedType): Promise<void> {
    const isServed = (): Promise<boolean> =>
      this.requests.client.request({ method: 'GET', path: resourcePath(type), query: { limit: 1 } }).then(
        () => true,
        (error: unknown) => !isKubeError(error, 404),
      );
    if (this.writtenCrds.delete(qualifiedName(type))) await this.job.waitFor(isServed, SERVED_WITHIN_MS, 50);
  }

  /** The object as it goes into this control plane, if it does, and why it was changed or left out. */
  private adapted(type: string, original: Content): { object?: Content; reason?: string } {
    if (ruleOf(type).isUnsaved) return { reason: LEFT_OUT.unsaved };
    if (this.isElsewhere && isOfItsHost(type, original.metadata)) return { reason: LEFT_OUT.builtIn };
    const reason = reasonToLeave(type, original);
    if (reason) return { reason };
    return this.isCopy ? forCopy(type, original, this.source.snapshot) : { object: original };
  }

  private async place(type: SavedType, original: Content, found: Present | undefined, turn: Turn): Promise<void> {
    const { outcomes, writer } = this;
    const item = itemOf(type, original);
    const { object: saved, reason = found?.left } = this.adapted(item.type, original);
    if (reason) outcomes.remark(item, reason);
    if (!saved || found?.left) return;
    if (ruleOf(item.type).isDerived?.(saved)) {
      const isThere = found?.digests?.content === digestsOf(item.type, saved).content;
      return isThere ? outcomes.count(item, 'unchanged') : outcomes.remark(item, LEFT_OUT.derived);
    }
    if (found?.isGoing) await this.awaitDeletion(type, item, turn);
    const present = found?.isGoing ? undefined : found;
    // It is only needed, and is there.
    if (present && turn === 'first' && !this.source.chooser.has(type, item)) return;
    if (await this.owners.leadToAddon(present?.owners, item.namespace)) return outcomes.remark(item, LEFT_OUT.addon);

    const { references, isMissing } = await this.owners.link(saved.metadata, present?.owners);
    const linked = withOwners(saved, references);
    const gap = present ? await gapOf(this.requests, type, linked, present) : 'content';
    if (gap === 'content' && !(await this.mayWrite(type, saved, present))) return;
    const action = !present ? 'create' : gap ? 'change' : 'unchanged';
    const uid = present?.object.uid;
    if (isMissing && turn === 'first') {
      const { ownerReferences } = saved.metadata;
      this.unlinked.push({ item: { ...item, ownerReferences }, uid, owners: references });
    }
    if (!writer) {
      if (!present) this.owners.plan(type, item);
      if (uid && gap) this.noteOwners(uid, references);
      outcomes.count(item, action);
      return this.binder.predict(item.type, saved);
    }

    const leave = { mayReplace: gap === 'content', mayReaddress: turn !== 'first' };
    if (!present) outcomes.noteMissing(item);
    if (gap && item.type === CRD_TYPE) this.writtenCrds.add(item.name);
    const written: Written = !gap
      ? { resourceVersion: present?.resourceVersion }
      : await (present ? writer.update(type, linked, leave) : writer.create(type, linked, leave)).catch((error) => {
          this.writtenCrds.delete(item.name);
          throw error;
        });
    outcomes.count(item, action);
    outcomes.record(item, written);
    if (!present && !this.isElsewhere && mayHaveLostDisk(item.type, saved)) outcomes.remark(item, LEFT_OUT.disk);
    await this.binder.bind(item.type, saved);
    if (!written.difference) this.check.expect(type, item, written.resourceVersion);
  }

  /** Throws unless the object has gone, or in a comparison is sure to. */
  private async awaitDeletion(type: SavedType, item: Item & ObjectMeta, turn: Turn): Promise<void> {
    const { deletions } = this;
    const hasGone =
      turn !== 'first'
        ? await deletions.awaitBriefly(type, item)
        : isContainer(item) && (!this.writer || (await deletions.awaitContainer(type, item)));
    if (!hasGone) throw new Obstacle(ADVICE.going);
  }

  /** Whether an object may be created or have its contents replaced. Comparing notes that it will be. */
  private async mayWrite(type: SavedType, saved: Content, present: Present | undefined): Promise<boolean> {
    const { journal, comparison } = this;
    const item = itemOf(type, saved);
    if (this.writer) {
      if (!present) comparison.written.add(describeItem(item));
      if (journal.kind === 'clone' || comparison.written.has(describeItem(item))) return true;
      this.outcomes.remark(item, LEFT_OUT.newer);
      this.check.expect(type, item, undefined);
      return false;
    }
    if (present?.isNewer) {
      comparison.skipped.push([present.object, CHANGED_SINCE_CHECK]);
      return false;
    }
    if (present && item.type === CRD_TYPE) await this.noteConversions(type, saved);
    comparison.written.add(describeItem(item));
    if (present) comparison.overwritten.push(present.object);
    else comparison.added.objects++;
    comparison.added.bytes += sizeOf(saved) - (present?.object.bytes ?? 0);
    const after = grantsOf(item.type, saved);
    if (after) comparison.rebound.push({ before: present?.object.grants ?? [], after });
    return true;
  }

  private async noteConversions(crds: SavedType, saved: Content): Promise<void> {
    const crd = await this.requests.get(crds, saved.metadata);
    const type = this.live.preferred().find((each) => qualifiedName(each) === saved.metadata.name);
    if (!crd || !type || retiredVersions(saved, crd).length === 0) return;
    for (const { object } of (await this.index(type))?.values() ?? []) this.converted.push(object);
  }

  private noteOwners(uid: string, references: OwnerReference[]): void {
    this.relinked.set(
      uid,
      references.map((owner) => owner.uid),
    );
  }

  /** Prunes, and then gives another turn to what was refused or came before its owner. */
  private async settle(turn: 'further' | 'last'): Promise<void> {
    if (this.journal.prune) {
      const { removed, types } = this.comparison;
      const due = [...types.values()].filter((type) => isRestoredLast(type) === (turn === 'last'));
      for (const type of due) await this.awaitServed(type);
      const names = new Set(due.map(qualifiedName));
      await this.pruning.remove(removed.filter(({ type }) => names.has(type)));
    }
    await this.relink(turn);
    const { pending } = this;
    this.pending = new Set();
    if (turn === 'last' && pending.size > 0) await this.admission.read();
    await this.revisit(pending, turn, async (type, saved) =>
      this.placeAgain(type, saved, await this.requests.get(type, saved.metadata), turn),
    );
  }

  private placeAgain(type: SavedType, saved: Content, live: Content | undefined, turn: Turn): Promise<void> {
    return this.place(type, saved, live && presentOf(this.journal, type, live), turn);
  }

  /** Finds the objects whose owners have come since. */
  private async relink(turn: Turn): Promise<void> {
    const waiting = this.unlinked;
    this.unlinked = [];
    this.owners.forget();
    const relinkOne = async ({ item, uid, owners }: Unlinked): Promise<void> => {
      const { references, isMissing } = await this.owners.link(item, owners);
      if (canonicalText(references) !== canonicalText(owners)) {
        if (this.writer) this.pending.add(describeItem(item));
        else this.outcomes.count(item, 'change');
        if (uid) this.noteOwners(uid, references);
      }
      if (isMissing && turn !== 'last') this.unlinked.push({ item, uid, owners: references });
      else if (references.length < (item.ownerReferences?.length ?? 0)) this.outcomes.remark(item, LEFT_OUT.owner);
    };
    const report = async ({ item }: Unlinked, error: unknown): Promise<void> =>
      this.outcomes.skip(item, `Its owner cannot be read. ${await this.requests.explain(item.type, error)}`);
    await this.job.each(waiting, (each) => relinkOne(each).catch((error) => report(each, error)), { counted: false });
  }

  /** Reads these objects from the snapshot again, so that none has to be held in memory until its next turn. */
  private async revisit(
    items: Set<string>,
    turn: Turn,
    work: (type: SavedType, saved: Content) => Promise<void>,
  ): Promise<void> {
    if (items.size === 0) return;
    this.deletions.renewPatience();
    for await (const { type, objects } of this.source.batches()) {
      const due = objects.filter((each) => items.delete(describeItem(itemOf(type, each))));
      if (due.length === 0) continue;
      this.owners.forget();
      await this.awaitServed(type);
      await this.job.each(due, (saved) => this.attempt(type, saved, turn, () => work(type, saved)), { counted: false });
      if (items.size === 0) return;
    }
  }

  /** Compares an object that someone else has written or deleted since the restore dealt with it. */
  private async judge(type: SavedType, original: Content, isLastRound: boolean): Promise<void> {
    const item = itemOf(type, original);
    const saved = this.adapted(item.type, original).object ?? original;
    const live = await this.requests.get(type, item);
    const { references } = await this.owners.link(saved.metadata, live?.metadata.ownerReferences);
    const verdict = verdictOn(item.type, withOwners(saved, references), live);
    if (verdict.mayMend && !isLastRound) return this.placeAgain(type, original, live, 'last');
    this.outcomes.record(item, verdict);
  }

  /** A failure of one object is put off or reported, and the rest go on. */
  private async attempt(type: SavedType, saved: Content, turn: Turn, work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      const item = itemOf(type, saved);
      const reason = await this.requests.explain(item.type, error);
      if (this.writer && turn !== 'last') this.pending.add(describeItem(item));
      else this.outcomes.skip(item, reason);
    }
  }

  private async planRemovals(): Promise<void> {
    const { comparison, source } = this;
    // A type that the snapshot does not know had no objects then, unless the snapshot could not tell.
    const known = new Set(source.types.map(qualifiedName));
    const { skipped, skippedCount } = source.snapshot;
    const knowsAllTypes = skipped.filter(({ name }) => name).length === skippedCount;
    for (const type of this.journal.prune && knowsAllTypes ? savedTypes(this.live.preferred()) : [])
      if (!known.has(qualifiedName(type))) this.noteSurplus(type, await this.index(type));
    await this.pruning.plan(this.surplus, source, this.relinked);

    const { removed, overwritten, followers } = comparison;
    const shown = new Set([...removed, ...overwritten, ...followers.map(({ object }) => object)].map(({ uid }) => uid));
    for (const object of this.converted.filter(({ uid }) => !shown.has(uid))) {
      overwritten.push({ ...object, isConverted: true });
      comparison.written.add(describeItem(object));
    }
  }

  /** What the snapshot's objects have not claimed. What the snapshot could not read is not known to be surplus. */
  private noteSurplus(type: SavedType, present: Map<string, Present> | null): void {
    const name = qualifiedName(type);
    const { skipped, skippedCount } = this.source.snapshot;
    const unread = new Set(skipped.map(describeItem));
    if (!present || skippedCount > skipped.length || unread.has(name) || ruleOf(name).isUnsaved) return;
    for (const { object, left, isGoing, isNewer } of present.values()) {
      const isKept =
        (name === NAMESPACES.plural && UNDELETABLE_NAMESPACES.includes(object.name)) ||
        (this.isElsewhere && isOfItsHost(name, object)) ||
        unread.has(describeItem(object));
      if (left || isGoing || isKept || !this.source.chooser.has(type, object)) continue;
      this.comparison.types.set(name, type);
      if (!isNewer) this.surplus.push(object);
      else if (!object.isRemade) this.comparison.skipped.push([object, CHANGED_SINCE_CHECK]);
    }
  }

  /** Helm goes by its latest record of a release, which without prune is not the one that was restored. */
  private noteNewerReleases(type: SavedType, unclaimed: Map<string, Present>): void {
    const refs = [...unclaimed.keys()].map(refOf).filter(({ name }) => name.startsWith('sh.helm.release.'));
    if (refs.some((ref) => this.source.chooser.has(type, ref)))
      this.job.note(
        'Helm has revisions that the snapshot lacks, and will go on showing them as deployed. Prune removes them.',
      );
  }

  private async reportWhatSnapshotLacks(): Promise<void> {
    const { snapshot, chooser, types } = this.source;
    for (const item of snapshot.skipped) {
      const type = types.find((each) => qualifiedName(each) === item.type);
      if (!item.name || !type || chooser.has(type, { ...item, name: item.name }))
        this.outcomes.skip(item, `The snapshot lacks it. ${item.reason}`);
    }
    for (const ref of tokensLeftOut(snapshot).filter((each) => chooser.has(SECRETS, each))) {
      const item = { type: SECRETS.plural, ...ref };
      if (await this.requests.get(SECRETS, ref)) continue;
      if (this.isElsewhere) this.outcomes.remark(item, LEFT_OUT.token);
      else this.outcomes.skip(item, ADVICE.token);
    }
  }
}
