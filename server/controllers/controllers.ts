import type { Grant } from '@/lib/access/grant';
import type { ProxyRequest } from '@/lib/access/request';
import { holdsPath } from '@/lib/claims/claim';
import { NOT_INSTALLED, type ControllersView } from '@/lib/controllers/api';
import { CONTROLLERS_FORMAT, type ControllersRecord, type Service } from '@/lib/controllers/record';
import {
  idleLimitOf,
  isConfirmed,
  needPrecisionMs,
  ownRecord,
  servicesAskedBy,
  viewOf,
  type Situation,
} from '@/lib/controllers/rules';
import { AppError, messageOf } from '@/lib/errors';
import { isControllersNamespace } from '@/lib/install/confinement';
import { UPDATE_ROLES } from '@/lib/install/roles';
import type { KubeObject } from '@/lib/kube/object';
import { holdsPath as movesPath } from '@/lib/migration/journal';
import { isUnderWay } from '@/lib/migration/phase';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { CLONE_FAILED, cloningOf } from '@/lib/schemas/lifetime';
import { isRestore, phaseOf } from '@/lib/snapshots/journal';
import { CONTROLLERS_NAMESPACE, unreadableRecord } from '@/lib/state';
import type { ProxiedControllers } from '../access/proxy/gate';
import type { Manager } from '../cluster/manager';
import type { NoticeHub } from '../cluster/notices';
import { RecordStore } from '../cluster/record-store';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import type { Snapshots } from '../snapshots/snapshots';
import { Workloads } from './workloads';

/** How long the proxy holds a write for controllers that are starting. */
const HOLD_MS = 30_000;
const HOLD_POLL_MS = 100;
const SYSTEM_USER = { username: 'system:controllers', groups: [] };

/** What every replica knows of the controllers. It wakes them and admits their tokens, and the leader does the rest. */
export class Controllers implements ProxiedControllers {
  readonly records: RecordStore<ControllersRecord>;
  /** Undefined where this installation runs none. */
  readonly workloads?: Workloads;
  /** The cached records whose need is being written. */
  private readonly touched = new WeakSet<KubeObject>();

  constructor(
    private readonly manager: Manager,
    notices: NoticeHub,
    private readonly snapshots: Snapshots,
  ) {
    this.records = new RecordStore(manager, CONTROLLERS_FORMAT, { feature: 'Running controllers' });
    this.records.announce(notices, ({ controlPlane }) => controlPlane);
    if (manager.config.controllersUrl) this.workloads = new Workloads(manager);
  }

  get areCurrent(): boolean {
    return this.records.isCurrent && this.snapshots.areCurrent && this.workloads?.areCurrent === true;
  }

  /** Why this installation can run none at all. */
  get obstacle(): string | undefined {
    const home = this.manager.fleet.namespaces.get({ name: CONTROLLERS_NAMESPACE });
    if (!this.workloads) return NOT_INSTALLED;
    // A namespace of that name may be a tenant's, who could then read every control plane's token.
    if (!home || !isControllersNamespace(home))
      return `No controllers run, because the namespace ${CONTROLLERS_NAMESPACE} is missing or was not made by Planedeck. ${UPDATE_ROLES}`;
    if (!this.workloads.areForbidden) return undefined;
    return `No controllers run, because Planedeck lacks the role planedeck-controllers in the namespace ${CONTROLLERS_NAMESPACE}. A platform admin can bind it there, or upgrade the chart.`;
  }

  /** Why none can run for this control plane, whatever its Registrations say. */
  obstacleFor(controlPlane: ControlPlane): string | undefined {
    const path = pathOf(controlPlane);
    const stored = this.records.cached(path);
    if (this.obstacle) return this.obstacle;
    // One that has just been made with kubectl gets its claim in a moment.
    if (this.manager.fleet.claims.of(path) && !this.holdsPath(controlPlane))
      return 'No controllers run, because this control plane does not hold the claim on its cluster path. See its findings.';
    return stored && !stored.content ? unreadableRecord(stored.metadata, CONTROLLERS_FORMAT).message : undefined;
  }

  /** With `ignoringFreeze` it shows whose they are, which a freeze does not change. */
  viewOf(controlPlane: ControlPlane, of?: Service, { ignoringFreeze = false } = {}): ControllersView {
    const reason = this.obstacleFor(controlPlane);
    if (reason) return { state: 'Off', reason };
    const situation = this.situationOf(controlPlane);
    if (ignoringFreeze && situation.heldOffBy === 'freeze') situation.heldOffBy = undefined;
    return viewOf(situation, this.sleepAfter(controlPlane), Date.now(), of);
  }

  situationOf(controlPlane: ControlPlane): Situation {
    const { metadata } = controlPlane;
    const path = pathOf(controlPlane);
    const writers = this.snapshots.on(path).filter((job) => isRestore(job) && job.kind !== 'preview');
    const cloning = cloningOf(controlPlane);
    const isWritten = writers.some((job) => phaseOf(job) === 'Running') || (cloning && cloning !== CLONE_FAILED);
    const clone = writers.find((job) => isRestore(job) && job.kind === 'clone');
    const unsettled = writers.find((job) => job.standing === 'between' || (job === clone && job.standing !== 'after'));
    const hold = this.manager.fleet.freezeOf(controlPlane) ? 'freeze' : isWritten ? 'restore' : undefined;
    return {
      controlPlane,
      registrations: this.manager.fleet.registrationsOf(metadata),
      record: this.records.cached(path)?.content,
      heldOffBy: this.isMoving(path, metadata.namespace) ? 'move' : hold,
      unsettledAt: [unsettled?.finishedAt, cloning && metadata.creationTimestamp].filter(Boolean).sort().at(-1),
      filledAt: clone?.standing === 'after' ? clone.finishedAt : undefined,
    };
  }

  isMoving(clusterPath: string, namespace: string | undefined): boolean {
    return this.manager.migrations.unfinished.some(
      (each) => isUnderWay(each) && movesPath(each, { clusterPath, namespace }),
    );
  }

  holdsPath(controlPlane: ControlPlane): boolean {
    return holdsPath(this.manager.fleet.claims, controlPlane.metadata, pathOf(controlPlane));
  }

  /** In seconds. */
  sleepAfter(controlPlane: ControlPlane): number {
    return idleLimitOf(this.manager.fleet.classOf(controlPlane));
  }

  /** For an owner who has confirmed the plan. It also wakes them. */
  async confirm(controlPlane: ControlPlane): Promise<void> {
    const { namespace, name, uid = '' } = controlPlane.metadata;
    const now = new Date().toISOString();
    await this.records.change(pathOf(controlPlane), (record): ControllersRecord => {
      const kept = record?.controlPlane.uid === uid && record.service === 'Controllers' ? record : undefined;
      const decision = { service: 'Controllers', isConfirmed: true, decidedAt: now, neededAt: now } as const;
      return { controlPlane: { namespace, name, uid }, state: 'Asleep', ...kept, ...decision };
    });
  }

  /** Wakes them, or keeps them awake. It writes at most once a minute, and nobody waits for that. */
  touch(controlPlane: ControlPlane): void {
    const path = pathOf(controlPlane);
    const stored = this.workloads && this.records.cached(path);
    const record = stored?.content;
    if (!stored || !record?.isConfirmed || record.controlPlane.uid !== controlPlane.metadata.uid) return;
    const isRecent = Date.now() - Date.parse(record.neededAt ?? '') < needPrecisionMs(this.sleepAfter(controlPlane));
    if (isRecent || this.touched.has(stored) || !this.manager.service.canWrite) return;
    this.touched.add(stored);
    this.records
      .change(path, (latest) => latest && { ...latest, neededAt: new Date().toISOString() })
      .catch((error: unknown) => log.warn('cannot wake controllers', { path, cause: messageOf(error) }))
      .finally(() => this.touched.delete(stored));
  }

  /** A Pod is refused until its account exists, and at the first start the default roles are empty too. */
  async awaitStart(controlPlane: ControlPlane, { verb, target }: ProxyRequest, isWanted: () => boolean): Promise<void> {
    if (!this.workloads || !target || !['create', 'update', 'patch'].includes(verb)) return;
    if (target.resource.startsWith('selfsubject')) return;
    const path = pathOf(controlPlane);
    const isWaking = (): boolean => {
      const situation = this.situationOf(controlPlane);
      const record = ownRecord(situation);
      if (servicesAskedBy(situation.registrations)[0] !== 'Controllers') return false;
      if (record?.hasActed && !(target.resource === 'pods' && !target.subresource)) return false;
      // A record that was written after this request came knows nothing of it yet.
      this.touch(controlPlane);
      return ['Starting', 'Asleep'].includes(this.viewOf(controlPlane).state);
    };
    if (this.records.cached(path)?.content?.state === 'Running') return;
    for (const deadline = performance.now() + HOLD_MS; isWanted() && isWaking() && performance.now() < deadline;)
      await sleep(HOLD_POLL_MS);
  }

  find(token: string, wanted: Omit<Grant['controlPlane'], 'uid'>): Grant | undefined {
    const found = this.workloads?.find(token);
    if (!found || this.obstacle) return undefined;
    const { uid, hash, expiresAt } = found;
    // The gate refuses it unless the control plane of this name has this UID.
    const controlPlane = { ...wanted, uid };
    const id = `controllers-${hash.slice(0, 16)}`;
    return {
      id,
      hash,
      controlPlane,
      level: 'admin',
      name: id,
      user: SYSTEM_USER,
      createdAt: '',
      expiresAt,
      isControllers: true,
    };
  }

  requireWanted({ hash }: Grant, controlPlane: ControlPlane): void {
    const situation = this.situationOf(controlPlane);
    const isIssued = this.workloads?.tokensOf(controlPlane.metadata.uid ?? '').some((each) => each.hash === hash);
    if (!isIssued || situation.heldOffBy || !isConfirmed(situation))
      throw new AppError('Unauthenticated', "This control plane's controllers have been stopped.");
  }
}
