import { servicesAskedBy } from '@/lib/controllers/rules';
import { goesWith } from '@/lib/control-planes/services';
import { AppError, isAppError } from '@/lib/errors';
import { groupBy } from '@/lib/group-by';
import { mergePatched } from '@/lib/kube/merge-patch';
import type { KubeObject } from '@/lib/kube/object';
import { ROLE_BINDINGS, typeMeta, type Resource } from '@/lib/kube/resources';
import type { ReadonlyStore } from '@/lib/kube/store';
import { markOf, type RecoveryPlan } from '@/lib/recovery/plan';
import { MOST_LEFT, type Recovery } from '@/lib/recovery/record';
import { homeOfItem, originOf, parentsFirst, PARTS, type Item, type Part } from '@/lib/recovery/state';
import { ownerReferenceTo, pathOf, targetOf } from '@/lib/schemas/control-plane';
import {
  ADDONS,
  BLUEPRINTS,
  CLASSES,
  CLUSTER_BLUEPRINTS,
  CONTROL_PLANES,
  ENDPOINTS,
  REGISTRATIONS,
} from '@/lib/schemas/kinds';
import type { ControlPlane, Registration } from '@/lib/schemas/kplane';
import { CLONE_FAILED, CLONING_ANNOTATION, cloningOf } from '@/lib/schemas/lifetime';
import { newJobId, newJournal, phaseOf, RESTORE_FORMAT, type RestoreJournal } from '@/lib/snapshots/journal';
import { noChanges } from '@/lib/snapshots/report';
import { ORGANISATIONS } from '@/lib/tenants/organisation';
import { Tree, type Entry } from '@/lib/tenants/tree';
import { enforce } from '../cluster/guarded';
import { seenIn } from '../cluster/seen';
import { toAppError } from '../kube/app-error';
import { ignoring, isKubeError, isOutage } from '../kube/errors';
import { mapAtOnce, sleep } from '../process/timing';
import type { TreeContext } from '../tenants/change';
import type { Chosen } from './open';

const WRITES_AT_ONCE = 16;
/** Each copies a snapshot's file. */
const ADOPTIONS_AT_ONCE = 8;
/** How long Kubernetes may take to count a new quota. */
const QUOTA_PATIENCE_MS = 60_000;

/**
 * One pass over a saved state. It only creates, and asks the plan again before each write, so it can be cut short at any
 * point, repeated, and run twice at once. The leader then fills the control planes.
 */
export class RecoveryRun {
  /** By an item's mark, why it was not brought back. */
  readonly refusals = new Map<string, string>();
  private readonly plan: RecoveryPlan;
  /** What the admin was shown, and so all that this run creates. */
  private readonly shown: Map<Part, Item[]>;

  constructor(
    private readonly opened: TreeContext,
    private readonly chosen: Chosen,
  ) {
    this.plan = chosen.plan;
    this.shown = new Map(PARTS.map((part) => [part, this.plan.missing(part)]));
  }

  async run(): Promise<void> {
    const { plan } = this;
    const { fleet, forest, services } = this.opened;
    const { rebuilder } = services;
    await this.copyActivity();
    await this.note({});

    await rebuilder.closePaths(plan.missing('destroyed'));
    await this.each('namespaces', (saved) => rebuilder.createNamespace(saved));
    await this.moveActivity();
    await this.placeTenants();
    await this.each('claims', (saved) =>
      rebuilder.claim(saved, plan.holderOf(saved), { isInUse: plan.userOf(saved) !== undefined }),
    );
    await this.each('classes', (saved) => this.create(CLASSES, fleet.classes, saved));
    await this.each('clusterBlueprints', (saved) => this.create(CLUSTER_BLUEPRINTS, fleet.clusterBlueprints, saved));
    await this.each('blueprints', (saved) => this.create(BLUEPRINTS, fleet.blueprints, saved));
    await this.each('addonFiles', (saved) =>
      rebuilder.createFile(saved).then(() => plan.files.add(saved.metadata.name)),
    );
    await this.each('addons', (saved) => this.create(ADDONS, fleet.addons, saved));
    await this.each('endpoints', (saved) => this.create(ENDPOINTS, fleet.endpoints, saved));
    await this.each('controlPlanes', (saved) => this.createControlPlane(saved));
    await this.each('registrations', (saved) => this.createRegistration(saved));
    const due = plan.saved.controlPlanes.filter((saved) => !plan.isSettled('controlPlanes', saved));
    await this.inTurn(WRITES_AT_ONCE, due, (saved) => this.confirmControllers(saved));
    await this.each('pipelines', async ({ metadata: { namespace }, pipeline }) => {
      const uid = plan.ownNamespace(namespace)?.metadata.uid;
      if (uid) await services.pipelines.bringBack(namespace, uid, [pipeline]);
    });
    await this.each('members', (saved) => this.create(ROLE_BINDINGS, forest.bindings, saved));
    await this.each('organisations', (saved) => this.create(ORGANISATIONS, forest.organisations, saved));

    const left = PARTS.flatMap((part) =>
      (plan.saved[part] as Item[]).flatMap((item) =>
        plan.verdictOn(part, item) === 'present' ? [] : markOf(part, item),
      ),
    );
    if (left.length <= MOST_LEFT) await this.note({ left });
    await this.inTurn(ADOPTIONS_AT_ONCE, plan.saved.controlPlanes, (saved) =>
      this.attempt('controlPlanes', saved, () => this.fill(saved)),
    );
  }

  /** Only the first run asks, since what the lost installation does later is not this one's past. */
  private async copyActivity(): Promise<void> {
    const { id, installation, head } = this.chosen.source;
    const { activityHistory, stateSaver } = this.opened.services;
    if ((await stateSaver.recoveries.read(''))?.some(({ from }) => from === id)) return;
    const unfinished = head.origins.filter((origin) => origin.unfinished);
    await activityHistory.copyFrom([{ installation, until: new Date().toISOString() }, ...unfinished]);
  }

  private moveActivity(): Promise<void> {
    const moves = this.plan.saved.namespaces.flatMap((saved) => {
      const to = this.plan.ownNamespace(saved.metadata.name)?.metadata.uid;
      return to ? { from: saved.metadata.uid ?? originOf(saved), to } : [];
    });
    return this.opened.services.activityHistory.move(moves);
  }

  /** The saver puts this in the store, by which a recovery from this cluster finds the snapshots of the lost one. */
  private async note(progress: Pick<Recovery, 'left'>): Promise<void> {
    const { id: from, installation, head } = this.chosen.source;
    await this.opened.services.stateSaver.recoveries.change('', (all = []) => {
      const earlier = all.find((each) => each.from === from);
      const recovery = {
        from,
        installation,
        origins: head.origins,
        startedAt: new Date().toISOString(),
        ...earlier,
        ...progress,
      };
      return [...all.filter((each) => each !== earlier), recovery];
    });
  }

  /** After an outage it starts no more, and nothing is still being written when it ends. */
  private async inTurn<T>(atOnce: number, items: T[], work: (item: T) => Promise<unknown>): Promise<void> {
    const { cluster } = this.opened;
    const failures: unknown[] = [];
    await mapAtOnce(atOnce, items, async (item) => {
      const refusal = cluster.signal.aborted
        ? new AppError('Unavailable', 'Planedeck is stopping. Recover again.')
        : cluster.writeRefusal;
      if (refusal) failures.push(refusal);
      if (failures.length === 0) await work(item).catch((error: unknown) => failures.push(error));
    });
    if (failures.length > 0) throw failures[0];
  }

  private each<P extends Part>(part: P, create: (saved: Item<P>) => Promise<unknown>): Promise<void> {
    return this.inTurn(WRITES_AT_ONCE, this.shown.get(part) as Item<P>[], async (saved) => {
      if (this.isDue(part, saved)) await this.attempt(part, saved, () => create(saved));
    });
  }

  private isDue(part: Part, saved: Item): boolean {
    const home = part === 'namespaces' || part === 'claims' ? undefined : homeOfItem(part, saved);
    return (
      this.plan.verdictOn(part, saved) === 'missing' &&
      (home === undefined || this.plan.ownNamespace(home) !== undefined)
    );
  }

  /** One refusal does not stop the rest. */
  private async attempt(part: Part, saved: Item, work: () => Promise<unknown>): Promise<void> {
    await work().catch((error: unknown) => {
      if (isOutage(error) || !(isAppError(error) || isKubeError(error))) throw error;
      this.refusals.set(markOf(part, saved), `${toAppError(error).message} Once that is fixed, recover again.`);
    });
  }

  private async create<T extends KubeObject>(resource: Resource<T>, cache: ReadonlyStore<T>, object: T): Promise<void> {
    const { client } = this.opened.actor;
    const made =
      (await client.create(resource, object).catch(unlessItExists)) ?? (await client.get(resource, object.metadata));
    if (made) await seenIn(cache, made);
  }

  /** One change for each organisation, so that its quotas arrive together. */
  private async placeTenants(): Promise<void> {
    const { plan } = this;
    const { forest, writer } = this.opened;
    const due = new Set((this.shown.get('tenants') as Entry[]).filter((saved) => this.isDue('tenants', saved)));
    const ordered = parentsFirst(plan.saved.tenants).filter((saved) => due.has(saved));
    await this.inTurn(
      WRITES_AT_ONCE,
      [...groupBy(ordered, ({ name }) => plan.tree.organisationOf(name))],
      async ([top, tenants]) => {
        const known = tenants
          .flatMap(({ name, parent = '' }) => [name, parent])
          .filter((name) => forest.stored.recordsNaming(name).length > 0);
        const place = (tree: Tree): Tree => {
          const entries = new Map(tree.entries.map((entry) => [entry.name, entry]));
          const isOwn = (name: string): boolean =>
            entries.has(name) && entries.get(name)?.uid === plan.ownNamespace(name)?.metadata.uid;
          for (const saved of tenants) {
            const uid = plan.ownNamespace(saved.name)?.metadata.uid;
            const parent = plan.tree.get(saved.parent)?.name;
            if (uid && !entries.has(saved.name) && (!parent || isOwn(parent)))
              entries.set(saved.name, { ...saved, uid, parent, goneSince: undefined });
          }
          return entries.size === tree.entries.length
            ? tree
            : new Tree(
                [...entries.values()],
                tree.former.filter(({ name }) => !entries.has(name)),
              );
        };
        const change = writer.change([top, ...new Set(known)], place);
        await Promise.all(tenants.map((saved) => this.attempt('tenants', saved, () => change)));
      },
    );
  }

  /** It is marked from the start, so that no crash leaves an empty control plane that passes for a recovered one. */
  private async createControlPlane(saved: ControlPlane): Promise<void> {
    const { fleet, cluster, forest } = this.opened;
    const { namespace = '' } = saved.metadata;
    if (this.plan.tree.get(namespace) && !forest.tenant(namespace))
      throw new AppError('Conflict', 'Its tenant could not be put back in the tenant tree.');
    const mark = this.chosen.fillingOf(saved).snapshot ? newJobId() : cloningOf(saved) && CLONE_FAILED;
    const object = mergePatched(
      { ...typeMeta(CONTROL_PLANES), ...this.plan.revived(saved, Date.now()) },
      { metadata: { annotations: mark && { [CLONING_ANNOTATION]: mark } } },
    );
    // It is judged as one that exists, since a class's later limits never bound it.
    enforce({ action: 'inspect', object }, fleet);
    if (!(await this.opened.services.claims.holdsClaim(object)))
      throw new AppError('Conflict', 'The claim on its cluster path could not be restored.');
    for (const deadline = Date.now() + QUOTA_PATIENCE_MS; ; await sleep(100, cluster.signal)) {
      try {
        return await this.create(CONTROL_PLANES, fleet.controlPlanes, object);
      } catch (error) {
        const isUncounted =
          isKubeError(error, 403, 409) && /status unknown for quota|resourcequotas/.test(error.message);
        if (!isUncounted || Date.now() > deadline || cluster.signal.aborted) throw error;
      }
    }
  }

  private async createRegistration(saved: Registration): Promise<void> {
    const { fleet } = this.opened;
    const target = fleet.controlPlanes.get(targetOf(saved));
    if (!target && this.plan.savedControlPlane(targetOf(saved)))
      throw new AppError('Conflict', 'Its control plane is not brought back.');
    const ownerReferences = target && goesWith(saved, target.metadata) ? [ownerReferenceTo(target)] : undefined;
    const object = { ...typeMeta(REGISTRATIONS), ...saved, metadata: { ...saved.metadata, ownerReferences } };
    enforce({ action: 'create', object }, fleet);
    await this.create(REGISTRATIONS, fleet.registrations, object);
  }

  /** Its owners confirmed the first start once. The controllers stay off for as long as it is being filled. */
  private async confirmControllers(saved: ControlPlane): Promise<void> {
    const { fleet, services } = this.opened;
    const [live, service] = [this.plan.ownControlPlane(saved), this.plan.heldPath(saved)?.controllers];
    if (!live || !service || servicesAskedBy(fleet.registrationsOf(live.metadata))[0] !== service) return;
    const { namespace, name, uid = '', creationTimestamp = '' } = live.metadata;
    const decidedAt = new Date(Math.max(Date.now(), Date.parse(creationTimestamp))).toISOString();
    await services.controllers.records.change(pathOf(live), (record) =>
      record?.controlPlane.uid === uid && (record.isConfirmed || record.hasActed)
        ? undefined
        : {
            controlPlane: { namespace, name, uid },
            service,
            isConfirmed: true,
            decidedAt,
            neededAt: decidedAt,
            state: 'Asleep' as const,
          },
    );
  }

  /** Gives the leader a job for a control plane that is marked as unfilled, and has none. */
  private async fill(saved: ControlPlane): Promise<void> {
    const { fleet, services, actor } = this.opened;
    const { snapshots, storedSnapshots, rebuilder } = services;
    const live = this.plan.ownControlPlane(saved);
    const mark = live && cloningOf(live);
    const { snapshot, stored, job: earlier } = this.chosen.fillingOf(saved);
    const clusterPath = pathOf(saved);
    if (!live || !mark || !snapshot || snapshots.on(clusterPath).some((each) => phaseOf(each) === 'Running')) return;
    if (mark !== CLONE_FAILED && (await snapshots.read(RESTORE_FORMAT, mark))) return;

    const holder = fleet.claims.holderFor(live.metadata);
    // One that was taken for a clone would otherwise be removed at once, since its hour is over.
    const by = stored?.purpose === 'clone' ? actor.identity.username : undefined;
    if (stored)
      await storedSnapshots.adopt(stored, holder, by).catch(async (error: unknown) => {
        if (!isOutage(error)) await rebuilder.remark(live, CLONE_FAILED);
        throw error;
      });
    const id = mark === CLONE_FAILED ? newJobId() : mark;
    if (id !== mark && !(await rebuilder.remark(live, id))) return;
    const { takenAt } = snapshot;
    const journal: RestoreJournal = {
      ...newJournal({ clusterPath, holder }, actor.identity.username),
      ...noChanges(),
      id,
      kind: 'restore',
      snapshot: snapshot.id,
      prune: false,
      chosen: {},
      recovery: { takenAt, savedAt: this.chosen.source.version.savedAt, wasUnfilled: cloningOf(saved) !== undefined },
      // With the plan of a job that stopped halfway, this one finishes that work, and overwrites nothing that is newer.
      ...(earlier?.standing === 'between' && { standing: 'between', checked: earlier.checked, plan: earlier.plan }),
    };
    await snapshots.add(journal).catch(ignoring(409));
    actor.record({
      namespace: holder.namespace,
      controlPlane: holder.name,
      action: `began to recover the control plane from the snapshot ${snapshot.id}`,
    });
  }
}

function unlessItExists(error: unknown): undefined {
  if (isKubeError(error, 409) && error.reason === 'AlreadyExists') return undefined;
  throw error;
}
