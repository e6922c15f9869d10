import { creatorOf } from '@/lib/claims/claim';
import { SCHEDULER_ELSEWHERE } from '@/lib/control-planes/words';
import { workIn } from '@/lib/controller-work/contents';
import { startsUnasked } from '@/lib/controller-work/first-start';
import { kubeconfigFor, PROGRAMS, USUAL_RESOURCES, usualImage } from '@/lib/controllers/programs';
import type { ControllersRecord, Service } from '@/lib/controllers/record';
import {
  idleLimitOf,
  isConfirmed,
  isToDecide,
  ownRecord,
  servicesAskedBy,
  sleepsAt,
  type Situation,
} from '@/lib/controllers/rules';
import { isAppError, messageOf } from '@/lib/errors';
import type { Ref } from '@/lib/kube/object';
import { pathOf, readyCondition, targetOf } from '@/lib/schemas/control-plane';
import { frozenPathOf } from '@/lib/schemas/freeze';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { isRestore } from '@/lib/snapshots/journal';
import type { ProxyCertificate } from '../access/certificate';
import type { Manager } from '../cluster/manager';
import type { KubeClient } from '../kube/client';
import { isKubeError } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { checkedAccess, type EntryServices } from '../shared-server/access';
import type { Visit, Visitable } from '../shared-server/explorer';
import type { Snapshots } from '../snapshots/snapshots';
import type { Controllers } from './controllers';
import { notActing, prepare, providedElsewhere, survey, tagFor } from './inside';
import type { RunSpec, Workloads } from './workloads';

const AT_ONCE = { all: 16, namespace: 4 };
const STALE_RECHECK_MS = 500;
const LOOK_EVERY_MS = 10_000;
/** A control plane that has been idle may be slow to answer. */
const VISIT_MS = 20_000;
/** Time for a node to pull an image. */
const START_PATIENCE_MS = 120_000;
/** A confirmation can reach the cache before the Registration that was added for it. */
const CONFIRMATION_GRACE_MS = 10_000;
/** Controllers that were needed this lately are not put to sleep to make room for others. */
const KEEPS_ROOM_MS = 15_000;

type Parts = EntryServices & { controllers: Controllers; certificate: ProxyCertificate; snapshots: Snapshots };
type Seen = Pick<ControllersRecord, 'state' | 'reason'>;

/** Has the leader run the controllers that are needed, and no others. It works on one cluster path at a time. */
export function reconcileControllers(manager: Manager, parts: Parts): void {
  const { workloads } = parts.controllers;
  if (workloads) manager.lead((term) => new Reconciler(manager, parts, workloads, term).begin());
}

class Reconciler {
  private readonly controllers: Controllers;
  /** By cluster path, the work that last kept idle controllers awake. */
  private readonly keptAwake = new Map<string, { work: string; neededAt: string }>();

  constructor(
    private readonly manager: Manager,
    private readonly parts: Parts,
    private readonly workloads: Workloads,
    private readonly term: AbortSignal,
  ) {
    this.controllers = parts.controllers;
  }

  begin(): void {
    const { manager, term } = this;
    const { fleet } = manager;
    const { records } = this.controllers;
    const queue = new WorkQueue('running controllers', (path) => this.reconcile(path), {
      signal: term,
      concurrency: AT_ONCE.all,
      share: { groupOf: (path) => fleet.claims.of(path)?.holder?.namespace ?? '', concurrency: AT_ONCE.namespace },
    });
    const addPath = (path: string): void => {
      const isAskedFor = (user: ControlPlane): boolean => fleet.registrationsOf(user.metadata).length > 0;
      if (records.cached(path) || fleet.usersOfPath(path).some(isAskedFor)) queue.add(path);
    };
    const add = (ref: Ref): void => {
      const controlPlane = fleet.controlPlanes.get(ref);
      if (controlPlane) addPath(pathOf(controlPlane));
    };
    observe(fleet.controlPlanes, term, (controlPlane) => addPath(pathOf(controlPlane)));
    observe(fleet.registrations, term, (registration) => add(targetOf(registration)));
    observe(records.cache, term, (record) => queue.add(records.idOf(record)));
    observe(fleet.freezeRecords, term, (record) => addPath(frozenPathOf(record)));
    this.workloads.observe(term, (path) => queue.add(path));
    fleet.claimRecords.subscribe(
      (next, previous) => addPath((next ?? previous)?.metadata.name.replace(/^claim-/, '') ?? ''),
      term,
    );
    fleet.classes.subscribe((next, previous) => {
      if (idleLimitOf(next) === idleLimitOf(previous)) return;
      for (const { metadata } of fleet.usersOfClass((next ?? previous)?.metadata.name ?? '')) add(metadata);
    }, term);
    this.parts.snapshots.records.cache.subscribe((next) => {
      if (next?.content && isRestore(next.content)) addPath(next.content.clusterPath);
    }, term);
    manager.migrations.phaseChanges.add(() => {
      for (const record of records.cache.values()) queue.add(records.idOf(record));
    }, term);
  }

  private async reconcile(path: string): Promise<number | void> {
    const { controllers, workloads } = this;
    if (controllers.obstacle) return LOOK_EVERY_MS;
    if (!controllers.areCurrent) return STALE_RECHECK_MS;
    const stored = controllers.records.cached(path);
    const record = stored?.content;
    const controlPlane = this.manager.fleet
      .usersOfPath(path)
      .find((user) => controllers.holdsPath(user) && !user.metadata.deletionTimestamp);

    if (controllers.isMoving(path, (record?.controlPlane ?? controlPlane?.metadata)?.namespace)) {
      await workloads.stop(path);
      return this.write(path, { isMoving: true, state: 'Asleep', reason: undefined });
    }
    if (record?.isMoving && controlPlane) {
      const { namespace, name, uid = '' } = controlPlane.metadata;
      return this.write(path, { isMoving: undefined, controlPlane: { namespace, name, uid } });
    }

    const situation = controlPlane && controllers.situationOf(controlPlane);
    const own = situation && ownRecord(situation);
    const mayRun = situation && !situation.heldOffBy && isConfirmed(situation);
    await workloads.stop(path, mayRun ? situation.controlPlane.metadata.uid : undefined);
    if (own && mayRun) return this.keep(situation, own);
    this.keptAwake.delete(path);
    // A freeze gives them no work, so afterwards they are as they were: needed, or asleep.
    if (own && situation.heldOffBy === 'freeze') return this.write(path, { state: 'Asleep', reason: undefined });
    // What a restore has written may give them work, so they wake after it.
    if (own && situation.heldOffBy)
      return this.write(path, {
        state: 'Asleep',
        reason: undefined,
        neededAt: own.neededAt ?? new Date().toISOString(),
      });
    // The journal that says why will be removed one day, so the record has to say it too.
    if (own)
      return this.write(path, { isConfirmed: false, state: 'Asleep', reason: undefined, neededAt: undefined }, own);
    if (!stored) return situation && this.decide(situation);
    if (!record) return;
    const isJustConfirmed = Date.now() - Date.parse(record.decidedAt) < CONFIRMATION_GRACE_MS;
    if (isJustConfirmed && record.controlPlane.uid === controlPlane?.metadata.uid) return STALE_RECHECK_MS;
    await controllers.records.remove(stored);
  }

  /** Decides whether the first start needs an owner. */
  private async decide(situation: Situation): Promise<void> {
    const { controlPlane, registrations, heldOffBy } = situation;
    const [service] = servicesAskedBy(registrations);
    if (!service || heldOffBy || !isToDecide(situation, Date.now())) return;
    if (readyCondition(controlPlane)?.status !== 'True') return;

    const decidedAt = new Date().toISOString();
    const contents = await survey(await checkedAccess(this.parts, controlPlane), this.term);
    const { namespace, name, uid = '' } = controlPlane.metadata;
    const path = pathOf(controlPlane);
    const movedAt = this.manager.migrations.lastMoved({ clusterPath: path, namespace });
    const isConfirmed = startsUnasked(situation, contents, Date.now(), movedAt);
    // Somebody is probably waiting for one that came through Planedeck or its webhook. Any other starts at its first use.
    const isAwaited = isConfirmed && creatorOf(this.manager.fleet.claims, controlPlane.metadata, path) !== undefined;
    await this.controllers.records.create(path, {
      controlPlane: { namespace, name, uid },
      service,
      isConfirmed,
      decidedAt,
      neededAt: isAwaited ? decidedAt : undefined,
      state: 'Asleep',
    });
  }

  /** For controllers that may run. */
  private async keep(situation: Situation, record: ControllersRecord): Promise<number | void> {
    const { controlPlane } = situation;
    const path = pathOf(controlPlane);
    const sleepAfter = this.controllers.sleepAfter(controlPlane);
    if (!record.neededAt && sleepAfter !== Infinity) {
      this.keptAwake.delete(path);
      await this.workloads.stop(path);
      return ['Asleep', 'External'].includes(record.state)
        ? undefined
        : this.write(path, { state: 'Asleep', reason: undefined }, record);
    }
    const idleIn = record.neededAt ? sleepsAt(record.neededAt, sleepAfter) - Date.now() : Infinity;
    try {
      await this.workloads.renew(controlPlane.metadata.uid ?? '');
      const access = await checkedAccess(this.parts, controlPlane);
      if (idleIn <= 0) return await this.sleepUnlessBusy(path, record, access);
      const run = ({ client }: Visit): Promise<[Seen, number]> =>
        this.run(situation, record, access, client).catch((error: unknown) => {
          // A visit would report the management cluster's error as the control plane's.
          throw isKubeError(error) && error.principal === 'service' ? new Error(error.message) : error;
        });
      const [seen, nextLook] = await access.explorer.visit(access, run, VISIT_MS, this.term);
      await this.write(path, { reason: undefined, ...seen, ...(seen.state === 'Running' && { hasActed: true }) });
      return Math.min(nextLook, idleIn);
    } catch (error) {
      if (this.term.aborted || isKubeError(error, 409)) throw error;
      // Controllers that never started have no work to finish, and must not be retried for ever.
      if (idleIn <= 0 && this.workloads.tokensOf(record.controlPlane.uid).length === 0)
        return this.write(path, { neededAt: undefined, reason: undefined }, record);
      const cause = isAppError(error) ? error.message : `Planedeck cannot run them: ${messageOf(error)}`;
      await this.write(path, { state: 'Failing', reason: cause });
      throw error;
    }
  }

  private async sleepUnlessBusy(path: string, record: ControllersRecord, access: Visitable): Promise<void> {
    const work = record.state === 'External' ? undefined : workIn(await survey(access, this.term));
    if (!work)
      return this.write(
        path,
        { neededAt: undefined, ...(record.state !== 'External' && { reason: undefined }) },
        record,
      );
    const neededAt = new Date().toISOString();
    this.keptAwake.set(path, { work, neededAt });
    await this.write(path, { neededAt });
  }

  /** Starts what is missing, and resolves to what it saw and to when it should look again. */
  private async run(
    { controlPlane, registrations }: Situation,
    record: ControllersRecord,
    access: Visitable,
    client: KubeClient,
  ): Promise<[Seen, number]> {
    const { workloads } = this;
    const { uid } = record.controlPlane;
    const path = pathOf(controlPlane);
    const asked = servicesAskedBy(registrations);
    const [tag, elsewhere] = await Promise.all([tagFor(client), providedElsewhere(client, asked)]);
    if (elsewhere.includes(record.service)) {
      await workloads.stop(path);
      const reason = `Someone else held the Lease kube-system/${PROGRAMS[record.service].name} when Planedeck last looked, so Planedeck does not run the controllers. It checks again whenever the control plane is used.`;
      return [{ state: 'External', reason }, LOOK_EVERY_MS];
    }

    const services = asked.filter((service) => !elsewhere.includes(service));
    const spec = await this.specOf(controlPlane, services, tag, access);
    const startedAt = workloads.startedAt(controlPlane, spec);
    if (startedAt === undefined) {
      await workloads.stop(path);
      await prepare(client, services);
      await workloads.start(controlPlane, spec);
      return [{ state: 'Starting' }, 0];
    }

    const age = Date.now() - startedAt;
    // A program that has crashed leaves a Lease that looks renewed for a while.
    const [idle = services.find((service) => workloads.refusalOf(uid, service))] = await notActing(
      client,
      services,
      !record.hasActed,
    );
    if (!idle) return [{ state: 'Running', reason: this.remarksOn(path, record, elsewhere) }, LOOK_EVERY_MS];
    await this.makeRoom(path);
    const nextLook = Math.min(LOOK_EVERY_MS, Math.max(300, age / 10));
    const fault = await workloads.faultOf(uid, idle);
    if (fault) return [{ state: 'Failing', reason: fault }, nextLook];
    // A program that keeps crashing looks sound for a moment after each start.
    if (record.state === 'Failing' && record.reason?.startsWith(PROGRAMS[idle].name))
      return [{ state: record.state, reason: record.reason }, nextLook];
    if (record.state !== 'Running' && age < START_PATIENCE_MS) return [{ state: 'Starting' }, nextLook];
    const reason = `${PROGRAMS[idle].name} has been started, but is not doing its work. A platform admin can read its log, and check that its pod reaches Planedeck's proxy.`;
    return [{ state: 'Failing', reason }, nextLook];
  }

  private remarksOn(path: string, { neededAt }: ControllersRecord, elsewhere: Service[]): string | undefined {
    const kept = this.keptAwake.get(path);
    const remarks = [
      kept && kept.neededAt === neededAt && `They stay awake, because the control plane has ${kept.work}.`,
      elsewhere.length > 0 && SCHEDULER_ELSEWHERE,
    ];
    return remarks.filter(Boolean).join(' ') || undefined;
  }

  private async specOf(
    controlPlane: ControlPlane,
    services: Service[],
    tag: string,
    access: Visitable,
  ): Promise<RunSpec> {
    const { config } = this.manager;
    const { controllersUrl: origin = '', publicUrls = [], controllersResources: resources = USUAL_RESOURCES } = config;
    const images = { Controllers: config.controllerManagerImage, Scheduler: config.schedulerImage };
    const address = { origin, isOwnTls: !publicUrls.includes(origin) };
    const cluster = await this.parts.certificate.clusterAt(address, controlPlane.metadata);
    const authorities = [...new Set(access.authorities)].flatMap((data) => data || []);
    const rootCa = authorities.map((data) => Buffer.from(data, 'base64').toString()).join('\n');
    return {
      programs: services.map((service) => {
        return { service, image: images[service] ?? usualImage(service), tag, resources, hasRootCa: Boolean(rootCa) };
      }),
      files: {
        kubeconfig: kubeconfigFor(cluster),
        ...(rootCa && { 'root-ca.crt': rootCa }),
      },
    };
  }

  /** Where only so many may be awake, this puts to sleep the controllers that were needed longest ago. */
  private async makeRoom(except: string): Promise<void> {
    const { controllersAtOnce = Infinity } = this.manager.config;
    if (controllersAtOnce === Infinity) return;
    const others = this.workloads.paths().flatMap((path) => {
      const record = this.controllers.records.cached(path)?.content;
      return path !== except && record?.neededAt ? { path, record, neededAt: Date.parse(record.neededAt) } : [];
    });
    const [oldest] = others.filter(({ path }) => !this.keptAwake.has(path)).sort((a, b) => a.neededAt - b.neededAt);
    if (others.length < controllersAtOnce || !oldest || Date.now() - oldest.neededAt < KEEPS_ROOM_MS) return;
    const reason = `They went to sleep early, because only ${controllersAtOnce} control planes can have controllers running here.`;
    await this.write(oldest.path, { neededAt: undefined, state: 'Asleep', reason }, oldest.record);
  }

  /** Changes the record, if there is one. With `unless`, it does nothing if a request or an owner has changed that since. */
  private async write(path: string, changes: Partial<ControllersRecord>, unless?: ControllersRecord): Promise<void> {
    const { records } = this.controllers;
    const cached = records.cached(path)?.content;
    const fields = Object.keys(changes) as (keyof ControllersRecord)[];
    if (!cached || fields.every((field) => cached[field] === changes[field])) return;
    await records.change(path, (latest) => {
      const isOvertaken = unless && (latest?.neededAt !== unless.neededAt || latest?.decidedAt !== unless.decidedAt);
      return latest && !isOvertaken ? { ...latest, ...changes } : undefined;
    });
  }
}
