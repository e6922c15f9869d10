import { verdictOn, type Fault } from '@/lib/addons/faults';
import type { AddonObject } from '@/lib/addons/objects';
import type { Installation, Installed, Rollout } from '@/lib/addons/records';
import { hasFailed, hasRead, holdOf, installationOf, isNewTo, reaches, type Site } from '@/lib/addons/standing';
import { revisionFor } from '@/lib/addons/waves';
import { readClaim } from '@/lib/claims/claim';
import { AppError, isAppError, messageOf } from '@/lib/errors';
import { count } from '@/lib/numbers';
import { ROLES_WITHIN_MS } from '@/lib/operator/explain';
import { pathOf } from '@/lib/schemas/control-plane';
import { frozenPathOf } from '@/lib/schemas/freeze';
import { newJobId } from '@/lib/snapshots/journal';
import type { Actor } from '../cluster/actor';
import type { JobLock } from '../cluster/jobs/lock';
import type { JobSupervisor } from '../cluster/jobs/supervisor';
import type { Manager } from '../cluster/manager';
import type { Controllers } from '../controllers/controllers';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { childOf, sleep } from '../process/timing';
import { checkedAccess, type EntryServices } from '../shared-server/access';
import type { Visit } from '../shared-server/explorer';
import type { Addons } from './addons';
import { AddonVisit, typeKey, type Outcome } from './inside';

/** The slow look for drift sends no more requests than this, to all servers together, however large the fleet is. */
export const LOOK_REQUESTS_PER_SECOND = 5;
/** The shortest time between two looks for drift in one control plane. */
const LOOK_EVERY_MS = 30 * 60_000;
/** The claim, the namespace, the kubeconfig, and finding the address that answers. */
const REQUESTS_TO_ENTER = 5;

const PATIENCE_MS = { look: 20_000, apply: 30_000, eachObject: 500 };
/** For this long a fault that may pass leaves the add-on Pending. */
const GRACE_MS = ROLES_WITHIN_MS + 10_000;
const BUSY_MS = 2_000;
const NAMES_SHOWN = 3;

export type InstallerServices = EntryServices & { addons: Addons; controllers: Controllers; jobs: JobSupervisor };

/** Something to do about one add-on. Without a rollout, it is removed. */
interface Task {
  name: string;
  revision: string;
  rollout?: Rollout;
}

const listed = (names: string[]): string =>
  names.slice(0, NAMES_SHOWN).join(', ') +
  (names.length > NAMES_SHOWN ? ` and ${count(names.length - NAMES_SHOWN)} more` : '');

/** For one term of the leader, gives each control plane the revisions that are due to it, and repairs drift. */
export class Installer {
  private readonly queue: WorkQueue;
  private readonly addons: Addons;
  /** The paths that are to be checked for drift. */
  private readonly dueForLook = new Set<string>();
  private readonly setbacks = new Map<string, { since: number; count: number; notBefore: number }>();

  constructor(
    private readonly manager: Manager,
    private readonly actor: Actor,
    private readonly services: InstallerServices,
    private readonly term: AbortSignal,
  ) {
    const { fleet } = manager;
    const addons = (this.addons = services.addons);
    const groupOf = (path: string): string => {
      const namespace = fleet.claims.of(path)?.holder?.namespace ?? '';
      return fleet.ancestorsOf(namespace).at(-1) ?? namespace;
    };
    const options = { signal: term, concurrency: 16, share: { groupOf, concurrency: 4 } };
    const queue = (this.queue = new WorkQueue('applying add-ons', (path) => this.reconcile(path), options));
    const add = (path: string): void => void (fleet.addons.size + addons.installed.cache.size > 0 && queue.add(path));
    const addAll = (): void => {
      for (const controlPlane of fleet.controlPlanes.values()) add(pathOf(controlPlane));
      for (const record of addons.installed.cache.values()) add(addons.installed.idOf(record));
    };
    observe(fleet.controlPlanes, term, (controlPlane) => add(pathOf(controlPlane)));
    observe(addons.installed.cache, term, (record) => add(addons.installed.idOf(record)));
    fleet.claimRecords.subscribe(
      (next, previous) => [next ?? previous ?? []].flat().forEach((record) => add(readClaim(record).path)),
      term,
    );
    observe(fleet.freezeRecords, term, (record) => add(frozenPathOf(record)));
    fleet.classes.subscribe(addAll, term);
    fleet.addons.subscribe(
      (next, previous) => next?.metadata.generation !== previous?.metadata.generation && addAll(),
      term,
    );
    manager.watches.stateChanges.add(() => addons.isCurrent && addAll(), term);
    addons.rollouts.cache.subscribe((next, previous) => {
      const outline = (rollout?: Rollout): string => JSON.stringify({ ...rollout, wave: undefined });
      if (outline(next?.content) !== outline(previous?.content)) addAll();
      else next?.content?.wave.paths.forEach(add);
    }, term);
    void this.lookSlowly();
  }

  /** Drift that did not come through the proxy is found here. Each leader starts at a different place. */
  private async lookSlowly(): Promise<void> {
    const { installed } = this.addons;
    while (!this.term.aborted) {
      const records = installed.readable().filter(({ content }) => content.addons.length > 0);
      const start = Math.floor(Math.random() * records.length);
      const turns = [...records.slice(start), ...records.slice(0, start)].map((record) => ({
        path: installed.idOf(record),
        requests: record.content.addons.reduce((sum, { types }) => sum + types.length, REQUESTS_TO_ENTER),
      }));
      if (turns.length === 0) await sleep(10_000, this.term);
      for (const { path, requests } of turns) {
        await sleep(Math.max(LOOK_EVERY_MS / turns.length, (1000 * requests) / LOOK_REQUESTS_PER_SECOND), this.term);
        if (this.term.aborted) return;
        this.look(path);
      }
    }
  }

  private look(path: string): void {
    this.dueForLook.add(path);
    this.queue.add(path);
  }

  private async reconcile(path: string): Promise<number | void> {
    const { addons } = this;
    if (!addons.isCurrent) return;
    const site = addons.siteAt(path);
    if (!site) return this.forget(path);
    if (site.obstacle) return;

    const touchedAt = site.installed?.touchedAt;
    const isLook = this.dueForLook.has(path) || touchedAt !== undefined;
    const setback = this.setbacks.get(path);
    const mayRetry = isLook || Date.now() >= (setback?.notBefore ?? 0);
    const due: Task[] = [];
    const settled: [Task, Installation][] = [];
    let waitsToRetry = false;
    for (const task of this.tasksOf(site)) {
      const installation = installationOf(site, task.name);
      const { state, revision, retries = 0 } = installation ?? {};
      const isAsked =
        task.rollout && (revision !== task.revision || (state !== 'Applied' && retries < task.rollout.retries));
      if (isAsked) due.push(task);
      else if (task.rollout && installation && state === 'Applied') settled.push([task, installation]);
      // A conflict ends only with a write inside the control plane.
      else if (task.rollout && state === 'Conflict' ? isLook : mayRetry) due.push(task);
      else waitsToRetry ||= !task.rollout || state !== 'Conflict';
    }

    try {
      if (isLook && settled.length > 0) due.push(...(await this.drifted(site, settled)));
      if (due.length > 0) {
        const { namespace, name: controlPlane } = site.controlPlane.metadata;
        const job = {
          id: newJobId(),
          kind: 'add-on',
          namespace,
          controlPlane,
          clusterPath: path,
          startedAt: new Date().toISOString(),
        } as const;
        const isDone = await this.services.jobs.onPath(job, (lock) => this.install(path, due, lock));
        waitsToRetry ||= !isDone;
      }
    } catch (error) {
      if (isAppError(error, 'JobRunning', 'MigrationInProgress', 'Cancelled')) return BUSY_MS;
      throw error;
    }
    this.dueForLook.delete(path);
    // An add-on that has gone may have been the other side of a conflict.
    if (!waitsToRetry && due.some(({ rollout }) => !rollout)) this.look(path);
    await this.settle(path, touchedAt);

    if (!waitsToRetry) return void this.setbacks.delete(path);
    if (setback && due.length === 0) return Math.max(0, setback.notBefore - Date.now());
    const { since = Date.now(), count = 0 } = setback ?? {};
    const pause = Math.min(LOOK_EVERY_MS, 500 * 1.5 ** count);
    this.setbacks.set(path, { since, count: count + 1, notBefore: Date.now() + pause });
    return pause;
  }

  /** What the control plane should have now, and what it should lose. */
  private tasksOf(site: Site): Task[] {
    const { addons } = this;
    const reaching = addons.all().filter((addon) => reaches(addon, site));
    const wanted = reaching.flatMap((addon) => {
      const { name } = addon.metadata;
      const rollout = addons.rolloutOf(name);
      if (!hasRead(rollout, addon)) return [];
      const revision = revisionFor(addon, rollout, site, () => addons.isStopped(addon, rollout));
      return revision ? { name, revision, rollout } : [];
    });
    // While the class is missing, nobody knows which add-ons it names.
    const leaving =
      site.named &&
      site.installed?.addons.filter(({ name }) => !reaching.some(({ metadata }) => metadata.name === name));
    return [...wanted, ...(leaving ?? []).map(({ name, revision }) => ({ name, revision }))];
  }

  /** It only reads, so it takes no lock. A control plane that does not answer is left until its next turn. */
  private async drifted(site: Site, settled: [Task, Installation][]): Promise<Task[]> {
    const look = async ({ client }: Visit): Promise<Task[]> => {
      const found: Task[] = [];
      for (const [task, { types, fingerprint }] of settled)
        if ((await new AddonVisit(client, task.name).fingerprint(types)) !== fingerprint) found.push(task);
      return found;
    };
    return this.visit(site, look, PATIENCE_MS.look, this.term).catch((error: unknown) => {
      if (isAppError(error)) return [];
      throw error;
    });
  }

  private async visit<T>(
    site: Site,
    work: (inside: Visit) => Promise<T>,
    patienceMs: number,
    stop: AbortSignal,
  ): Promise<T> {
    const access = await checkedAccess(this.services, site.controlPlane);
    return access.explorer.visit(access, work, patienceMs, stop);
  }

  /** Resolves to whether nothing is left to try again. */
  private async install(path: string, due: Task[], lock: JobLock): Promise<boolean> {
    let isDone = true;
    for (const { name, revision, rollout } of due) {
      // Much may have changed while the lock was awaited.
      const site = this.addons.siteAt(path);
      const isSame = (task: Task): boolean =>
        task.name === name && task.revision === revision && !task.rollout === !rollout;
      const task = site && !site.obstacle && this.addons.isCurrent && this.tasksOf(site).find(isSame);
      if (task && !(await this.perform(site, task, lock))) isDone = false;
    }
    return isDone;
  }

  private async perform(site: Site, task: Task, lock: JobLock): Promise<boolean> {
    const { name, revision, rollout } = task;
    const { path, controlPlane } = site;
    const before = installationOf(site, name);
    const same = before?.revision === revision ? before : undefined;
    const retries = rollout?.retries ?? 0;
    let installation: Installation = same ?? { name, revision, state: 'Pending', types: before?.types ?? [], retries };
    const stop = childOf(this.term, lock.cancelled);
    const proceed = async (): Promise<void> => {
      await lock.ensure();
      const now = this.addons.siteAt(path);
      // A write after a Destroy would leave data at a path that nobody can reach.
      if (!now || now.obstacle || now.controlPlane.metadata.uid !== controlPlane.metadata.uid)
        throw new AppError('Cancelled', 'The control plane has changed.');
    };

    let outcome: Outcome | undefined;
    let faults: Fault[];
    let refused = new Set<string>();
    try {
      const objects = await this.addons.revisions.objectsOf(rollout, revision);
      const known = installation.types;
      installation = withTypesOf(objects, installation);
      if (installation !== same) await this.store(path, name, installation);
      const hasControllers = ['Starting', 'Running', 'External'].includes(
        this.services.controllers.viewOf(controlPlane).state,
      );
      outcome = await this.visit(
        site,
        ({ client }) => new AddonVisit(client, name, proceed).apply(objects, known, hasControllers),
        PATIENCE_MS.apply + objects.length * PATIENCE_MS.eachObject,
        stop.signal,
      );
      ({ faults } = outcome);
      if (faults.every(({ kind }) => kind !== 'passing')) refused = new Set(objects.map(typeKey));
    } catch (error) {
      if (stop.signal.aborted) throw new AppError('Cancelled', 'The work was stopped.');
      if (!isAppError(error) || isAppError(error, 'Cancelled', 'JobRunning')) throw error;
      faults = [{ kind: 'passing', text: messageOf(error) }];
    } finally {
      stop.abort();
    }

    if (outcome) this.record(site, task, outcome, same?.fingerprint !== undefined);
    const types = [...(faults.length > 0 ? installation.types : []), ...(outcome?.types ?? [])];
    const tried = {
      ...installation,
      types: [...new Map(types.map((type) => [typeKey(type), type])).values()].map((type) => ({
        ...type,
        isRefused: (!type.plural && refused.has(typeKey(type))) || undefined,
      })),
      retries,
    };
    if (faults.length === 0) {
      const applied = {
        ...tried,
        state: 'Applied',
        fingerprint: outcome?.fingerprint,
        reason: undefined,
        skips: undefined,
      } as const;
      await this.store(path, name, rollout && applied);
      return true;
    }
    const isEarly = Date.now() - (this.setbacks.get(path)?.since ?? Date.now()) < GRACE_MS && !hasFailed(same, rollout);
    const { state, reason } = verdictOn(faults, isEarly);
    await this.store(path, name, {
      ...tried,
      state,
      reason,
      skips: tried.skips ?? (state === 'Pending' ? undefined : rollout?.skips),
    });
    return state === 'Conflict' && rollout !== undefined;
  }

  private record(
    { controlPlane }: Site,
    { name, rollout }: Task,
    { restored, deleted, kept }: Outcome,
    isRepair: boolean,
  ): void {
    const actions = [
      rollout && isRepair && restored.length > 0 && `repaired ${listed(restored)}, of the add-on ${name}`,
      deleted.length > 0 && `deleted ${listed(deleted)}, which the add-on ${name} no longer provides`,
      kept.length > 0 && `kept ${listed(kept)}, which the add-on ${name} no longer provides`,
    ];
    const place = { namespace: controlPlane.metadata.namespace, controlPlane: controlPlane.metadata.name };
    this.actor.record(...actions.flatMap((action) => (action ? { ...place, action } : [])));
  }

  private async store(path: string, name: string, installation: Installation | undefined): Promise<void> {
    this.term.throwIfAborted();
    await this.addons.installed.change(path, (stored = { addons: [], wasReady: false }) => {
      const addons = [...stored.addons.filter((each) => each.name !== name), ...(installation ? [installation] : [])];
      return this.withReadiness(path, { ...stored, addons: addons.sort((a, b) => (a.name < b.name ? -1 : 1)) });
    });
  }

  private withReadiness(path: string, installed: Installed): Installed {
    const { addons } = this;
    const site = addons.siteAt(path);
    if (installed.wasReady || !site?.named || site.obstacle) return installed;
    return {
      ...installed,
      wasReady: !holdOf({ ...site, installed }, addons.all(), addons.rolloutOf, addons.isStopped),
    };
  }

  /** Notes that a write has been looked into, and that the control plane is Ready, even if it has no add-on yet. */
  private async settle(path: string, touchedAt: string | undefined): Promise<void> {
    const { addons } = this;
    const site = addons.siteAt(path);
    if (!site || (!site.installed && !addons.all().some((addon) => isNewTo(addon, site)))) return;
    const next = (stored: Installed = { addons: [], wasReady: false }): Installed =>
      this.withReadiness(path, { ...stored, touchedAt: stored.touchedAt === touchedAt ? undefined : stored.touchedAt });
    if (touchedAt || next(site.installed).wasReady !== (site.installed?.wasReady ?? false))
      await addons.installed.change(path, next);
  }

  /** Retained data keeps its add-ons' objects. Whoever gets it back is a new control plane, which waits for a check. */
  private async forget(path: string): Promise<number | void> {
    const { fleet, migrations } = this.manager;
    const { installed } = this.addons;
    this.setbacks.delete(path);
    this.dueForLook.delete(path);
    const record = installed.cached(path);
    if (!record?.content || fleet.usersOfPath(path).length > 0) return;
    if (migrations.unfinished.length > 0) return 10_000;
    const claim = fleet.claims.of(path);
    if (!claim || claim.destroyed) return installed.remove(record);
    if (!record.content.wasReady && record.content.addons.every(({ state }) => state === 'Pending')) return;
    const addons = record.content.addons.map((each) => ({
      ...each,
      state: 'Pending' as const,
      reason: undefined,
      skips: undefined,
    }));
    await installed.replace(record, { addons, wasReady: false });
  }
}

function withTypesOf(objects: AddonObject[], installation: Installation): Installation {
  const known = new Set(installation.types.map(typeKey));
  const added = objects.flatMap(({ apiVersion, kind }) =>
    known.size < known.add(typeKey({ apiVersion, kind })).size ? { apiVersion, kind } : [],
  );
  return added.length > 0 ? { ...installation, types: [...installation.types, ...added] } : installation;
}
