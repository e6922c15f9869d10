import { NAMESPACES, qualifiedName } from '@/lib/kube/resources';
import { isKeptByAddon } from '@/lib/schemas/addon';
import { Cascade, isContainer, type LiveObject } from '@/lib/snapshots/cascade';
import { CRD_TYPE, LEFT_OUT, reasonToLeave, savedTypes } from '@/lib/snapshots/contents';
import { ADVICE } from '@/lib/snapshots/differences';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { addChange, addLeftOut, addSkipped } from '@/lib/snapshots/report';
import { describeItem } from '@/lib/snapshots/item';
import { isKubeError } from '../../kube/errors';
import type { Visit } from '../../shared-server/explorer';
import type { SavedType } from '../file';
import type { Running } from '../job';
import { listPages } from '../pages';
import { CHANGED_SINCE_CHECK, isNewerThanPlan, liveObject, type Comparison } from './comparison';
import type { Deletions } from './deletions';
import type { Requests } from './requests';
import type { Source } from './source';

const STAYS = {
  unchosen: 'To remove a namespace with what is in it, choose it as a namespace.',
  unread:
    'Its contents cannot be read, so Planedeck cannot tell what would be deleted with it. Delete it with kubectl if you mean to.',
  inUse:
    'The restore created it, but it now holds other objects too, so it stays. Delete it with kubectl if you mean to.',
  newer: `It holds an object that the plan did not show. ${CHANGED_SINCE_CHECK}`,
};

/** Kubernetes' own controllers take these off, once they run. */
const OWN_FINALIZER = /^(foregroundDeletion|orphan|([\w.-]+\.)?kubernetes\.io\/.*)$/;

/** Every object that a control plane has now. */
interface Census {
  objects: LiveObject[];
  /** Those that the restore's plan has not seen as they are. */
  newer: Set<LiveObject>;
  /** The UIDs of those that an add-on keeps. */
  addons: string[];
  /** Whether all that is in this CRD or namespace could be read. */
  isKnown(container: LiveObject): boolean;
}

/** Works out what goes with the objects that a restore removes, and removes no more than that. */
export class Pruning {
  private readonly journal: RestoreJournal;
  /** The objects that have been deleted, and that a finalizer held then. */
  private readonly held: [SavedType, LiveObject][] = [];

  constructor(
    private readonly job: Running<RestoreJournal>,
    private readonly inside: Visit,
    private readonly comparison: Comparison,
    private readonly requests: Requests,
    private readonly deletions: Deletions,
  ) {
    this.journal = job.journal;
  }

  /**
   * Decides which of the objects that the snapshot lacks are removed, and what follows them. `relinked` has the owners
   * that the restore gives to objects first, by the UID of each.
   */
  async plan(lacking: LiveObject[], { chooser }: Source, relinked: Map<string, string[]>): Promise<void> {
    if (lacking.every(({ isRemade }) => isRemade)) return;
    const { comparison, journal } = this;
    const census = await this.takeCensus();
    for (const object of census.objects) object.owners = relinked.get(object.uid) ?? object.owners;
    const cascade = new Cascade(census.objects);
    const spared = cascade.ownedBy(census.addons);
    for (const object of lacking) if (spared.has(object.uid)) addLeftOut(journal, object, LEFT_OUT.addon);
    const surplus = lacking.filter(({ uid }) => !spared.has(uid));
    const containers = surplus.filter(isContainer);
    const uids = new Set(surplus.map(({ uid }) => uid));
    const inUse = cascade.withStrangers(containers, ({ uid }) => uids.has(uid));
    const withNewer = cascade.withStrangers(containers, (object) => !census.newer.has(object));

    const reasonToStay = (container: LiveObject): string | undefined => {
      const isAdded = chooser.isAdded(container);
      const isChosenWhole = chooser.isWhole || journal.chosen.namespaces?.includes(container.name);
      // With no namespace controller, what is in it would stay behind.
      if (container.type === NAMESPACES.plural && !isChosenWhole && !isAdded) return STAYS.unchosen;
      if (!census.isKnown(container)) return STAYS.unread;
      if (isAdded && inUse.includes(container)) return STAYS.inUse;
      return withNewer.includes(container) ? STAYS.newer : undefined;
    };
    const going = new Set<string | undefined>();
    for (const object of surplus) {
      const reason = isContainer(object) && reasonToStay(object);
      if (reason) comparison.skipped.push([object, reason]);
      else if (object.type === NAMESPACES.plural) going.add(object.name);
      // What a controller would make again goes only with its namespace, which comes earlier in the list.
      if (!reason && (!object.isRemade || going.has(object.namespace))) comparison.removed.push(object);
    }
    comparison.followers = cascade.followersOf(comparison.removed);
    for (const object of comparison.removed) this.count(object);
  }

  /** Removes planned objects in the reverse of the order of a restore, so that CRDs and namespaces go last. */
  async remove(planned: LiveObject[]): Promise<void> {
    const { comparison, journal } = this;
    const expected = new Set(
      [...comparison.removed, ...comparison.followers.map(({ object }) => object)].map(describeItem),
    );
    const removeAll = async (objects: LiveObject[]): Promise<void> => {
      for (const name of [...new Set(objects.map(({ type }) => type))].reverse()) {
        const ofType = objects.filter(({ type }) => type === name);
        await this.job.each(ofType, (object) => this.removeOne(object, expected), { counted: false });
      }
      this.deletions.renewPatience();
      await this.job.each(this.held.splice(0), (each) => this.confirmGone(...each), { counted: false });
    };
    await removeAll(planned.filter((object) => !isContainer(object)));

    const containers = planned.filter(isContainer);
    if (containers.length === 0) return;
    // Whatever has been put in a CRD or a namespace since the plan would go with it.
    const census = await this.takeCensus();
    const withNewer = new Cascade(census.objects).withStrangers(containers, (each) => expected.has(describeItem(each)));
    await removeAll(
      containers.filter((container) => {
        const reason = !census.isKnown(container) ? STAYS.unread : withNewer.includes(container) && STAYS.newer;
        if (reason) addSkipped(journal, container, reason);
        return !reason;
      }),
    );
  }

  private async removeOne(object: LiveObject, expected: Set<string>): Promise<void> {
    const type = this.comparison.types.get(object.type);
    if (!type) throw new Error(`The type ${object.type} was not compared.`);
    try {
      const isHeld = await this.deletions.remove(type, object);
      if (isContainer(object) ? !(await this.deletions.awaitContainer(type, object)) : isHeld)
        this.held.push([type, object]);
      this.count(object);
    } catch (error) {
      if (!isKubeError(error, 409) || !/UID/.test(error.message))
        return addSkipped(this.journal, object, await this.requests.explain(object.type, error));
      // Another object has taken its name.
      expected.delete(describeItem(object));
      addLeftOut(this.journal, object, LEFT_OUT.newer);
    }
  }

  private async confirmGone(type: SavedType, object: LiveObject): Promise<void> {
    try {
      const live = (await this.deletions.awaitBriefly(type, object))
        ? undefined
        : await this.requests.get(type, object);
      if (!live) return;
      const { finalizers = [] } = live.metadata;
      if (isContainer(object) || !finalizers.every((each) => OWN_FINALIZER.test(each)))
        addSkipped(this.journal, object, ADVICE.staying(finalizers), { differs: true });
      else
        this.job.note(`Some ${object.type} that were removed stay until Kubernetes' controllers have let go of them.`);
    } catch (error) {
      addSkipped(this.journal, object, await this.requests.explain(object.type, error));
    }
  }

  /** The API server itself removes a CRD's objects. Other followers go only where a controller runs. */
  private count(removed: LiveObject): void {
    addChange(this.journal, removed, 'remove');
    if (removed.type !== CRD_TYPE) return;
    for (const { object, goesWith, root } of this.comparison.followers)
      if (goesWith === 'crd' && root === removed) addChange(this.journal, object, 'remove');
  }

  private async takeCensus(): Promise<Census> {
    const { client, mapper } = this.inside;
    const objects: LiveObject[] = [];
    const newer = new Set<LiveObject>();
    const addons: string[] = [];
    const read = new Set<string>();
    let areNamespacesKnown = true;
    for (const type of savedTypes((await mapper()).preferred())) {
      const name = qualifiedName(type);
      try {
        for await (const { items } of listPages(client, type)) {
          await this.job.proceed();
          for (const item of items) {
            const reason = reasonToLeave(name, item);
            if (item.metadata.deletionTimestamp || reason === LEFT_OUT.builtIn) continue;
            const object = { ...liveObject(type, item), isUnsaved: reason !== undefined };
            objects.push(object);
            if (isKeptByAddon(item.metadata)) addons.push(object.uid);
            if (isNewerThanPlan(this.journal, item.metadata)) newer.add(object);
          }
        }
        read.add(name);
      } catch (error) {
        // This throws if the whole control plane is at fault.
        await this.requests.explain(name, error);
        if (type.scope === 'Namespaced' && !isKubeError(error, 404)) areNamespacesKnown = false;
      }
    }
    return {
      objects,
      newer,
      addons,
      isKnown: ({ type, name }) => (type === CRD_TYPE ? read.has(name) : areNamespacesKnown),
    };
  }
}
