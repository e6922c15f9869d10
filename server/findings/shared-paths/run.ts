import { UNKNOWN_MAKER } from '@/lib/access/levels';
import type { Holder } from '@/lib/claims/claim';
import { resolutionRef } from '@/lib/claims/exposure';
import type { DraftInput } from '@/lib/control-planes/draft';
import { AppError, isAppError } from '@/lib/errors';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { keyOf, type KubeObject } from '@/lib/kube/object';
import type { ErrorCode } from '@/lib/problems/catalogue';
import { rotatePermission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import {
  needsCopy,
  ownedAmong,
  type Eviction,
  type Resolution,
  type ResolutionJournal,
} from '@/lib/shared-paths/resolution';
import { isSnapshot, newJournal, phaseOf, type SnapshotJournal } from '@/lib/snapshots/journal';
import type { WriteContext } from '../../cluster/cluster';
import type { JobLock } from '../../cluster/jobs/lock';
import { seenIn } from '../../cluster/seen';
import { create } from '../../control-planes/create';
import { deleteGuarded } from '../../control-planes/delete';
import { addRegistration } from '../../control-planes/blueprint';
import { findWaysIn, revokeUnusedPath, rotate } from '../../access/rotate';
import { toAppError } from '../../kube/app-error';
import { ignoring } from '../../kube/errors';
import { sleep } from '../../process/timing';
import { accessTo } from '../../shared-server/access';
import { type Visitable } from '../../shared-server/explorer';
import { createClone } from '../../snapshots/clone';
import { accessThrough, earlierSnapshot, secretsIn } from './copy';

const PATIENCE_MS = { step: 60_000, snapshot: 15 * 60_000 };
const POLL_MS = 250;
/** For a moment after a deletion, the cache and the quota still count what has gone. */
const LAGGING: ErrorCode[] = ['AlreadyExists', 'ManagementNamespaceShared', 'HostnameShared', 'QuotaExceeded'];

/** Carries out what is left of a resolution. Every step looks at the cluster first, so it can be taken again. */
export class ResolutionRun {
  private readonly journal: ResolutionJournal;

  constructor(
    private readonly opened: WriteContext,
    private readonly resolution: Resolution,
    earlier: ResolutionJournal | undefined,
    private readonly lock: JobLock,
  ) {
    const evicted = resolution.evictions.map(({ holder, copy, controlPlane, registrations }) => ({
      holder,
      copy,
      controlPlane,
      registrations,
    }));
    const start = { startedBy: opened.actor.identity.username, startedAt: new Date().toISOString() };
    this.journal = { ...start, ...earlier, keeper: resolution.keeper, evicted };
  }

  /** `checkCopy` gets the names of the Secrets that the copies will hold, and may refuse before anything is removed. */
  async run(checkCopy: (secrets: string[]) => Promise<void>): Promise<void> {
    const { actor, services } = this.opened;
    const { path, keeper, kept, evictions } = this.resolution;
    await this.save();
    try {
      await this.handOver();
      if (kept && needsCopy(evictions)) await checkCopy(await secretsIn(this.opened, await this.takeSnapshot(kept)));

      await this.holdingPath(() => this.separate());
    } catch (error) {
      actor.record({ action: `began to resolve the cluster path ${path}, which did not finish` });
      if (isAppError(error, 'PlanChanged')) throw error;
      const { code, message } = toAppError(error);
      throw new AppError(code, `The resolution did not finish. ${message} Resolve the path again to do what is left.`);
    }
    await services.resolutions.remove(path);
    actor.record({ action: `resolved the cluster path ${path}${keeper ? ` in favour of ${keyOf(keeper)}` : ''}` });
  }

  /** The path is let go in between, since the leader needs its lock to take the snapshot for the copies. */
  private holdingPath(work: () => Promise<void>): Promise<void> {
    const { path: clusterPath, keeper } = this.resolution;
    const job = { id: resolutionRef(clusterPath).name, clusterPath, namespace: keeper?.namespace };
    return this.opened.services.jobs.onPath({ ...job, kind: 'resolution', startedAt: this.journal.startedAt }, work);
  }

  private async separate(): Promise<void> {
    const { fleet } = this.opened;
    const { path, kept, evictions } = this.resolution;
    // Without a keeper, the last way into the path goes with the last control plane on it.
    const last = kept ? undefined : await accessThrough(this.opened, fleet.usersOfPath(path)).catch(() => undefined);
    for (const eviction of evictions) await this.remove(eviction);
    // Neither the rotation nor any comeback waits for another one that fails.
    const outcomes = await Promise.allSettled([
      kept ? this.rotate(kept) : last && this.revoke(last),
      ...evictions.map((eviction) => this.bringBack(eviction)),
    ]);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }

  /** Call before every write. */
  private async proceed(): Promise<void> {
    this.lock.cancelled.throwIfAborted();
    await this.lock.ensure();
  }

  private async save(): Promise<void> {
    await this.proceed();
    await this.opened.services.resolutions.change(this.resolution.path, () => this.journal);
  }

  /** The path's records go to the new holder too, who must not learn the names of the other tenant's people. */
  private async handOver(): Promise<void> {
    const { services } = this.opened;
    const { path, keeper, holder, takesClaim } = this.resolution;
    if (!takesClaim || !keeper) return;
    await this.proceed();
    await services.usage.forgetPeople(path);
    for (const { id } of services.snapshots.on(path).filter(isSnapshot)) {
      const snapshot = await this.ended(id);
      const history = snapshot?.history.map((entry) => ({ ...entry, by: UNKNOWN_MAKER }));
      if (snapshot) await services.snapshots.change(snapshot, { history });
    }
    await this.holdingPath(async () => void (await services.claims.handOver(path, holder, keeper)));
    this.tell(keeper, `gave ${keeper.name} the claim on its cluster path`);
  }

  /** The snapshot is taken once, so that nothing which the keeper writes after the eviction gets into a copy. */
  private async takeSnapshot(kept: ControlPlane): Promise<SnapshotJournal> {
    const { opened, journal } = this;
    if (!(await earlierSnapshot(opened, journal.snapshot))) {
      await this.awaitKubeconfig(kept);
      const holder = opened.fleet.claims.holderFor(kept.metadata);
      const place = { clusterPath: pathOf(kept), holder, controlPlaneUid: kept.metadata.uid };
      const asked = newJournal(place, opened.actor.identity.username);
      const snapshot: SnapshotJournal = { ...asked, purpose: 'manual', withoutCredentials: true };
      journal.snapshot = snapshot.id;
      await this.save();
      await opened.services.snapshots.ask(snapshot);
    }
    const snapshot = await this.ended(journal.snapshot);
    if (!snapshot)
      throw new AppError(
        'SnapshotFailed',
        'The snapshot for the copy failed. The page of the control plane that keeps the path says why.',
      );
    return snapshot;
  }

  /** Resolves to a snapshot once it has been taken, or to undefined if it has failed. */
  private async ended(id: string | undefined): Promise<SnapshotJournal | undefined> {
    let snapshot: SnapshotJournal | undefined;
    const hasEnded = async (): Promise<boolean> => {
      snapshot = await earlierSnapshot(this.opened, id);
      return !snapshot || phaseOf(snapshot) !== 'Running';
    };
    await this.until(hasEnded, `The snapshot ${id} is still being taken.`, PATIENCE_MS.snapshot);
    return snapshot;
  }

  private async remove({ holder, present }: Eviction): Promise<void> {
    const { opened } = this;
    const { actor, fleet } = opened;
    if (present) {
      const { uid, deletionTimestamp } = present.metadata;
      await this.proceed();
      if (!deletionTimestamp) {
        await actor.client.patch(CONTROL_PLANES, holder, { metadata: { uid }, spec: { deletionPolicy: 'Retain' } });
        await deleteGuarded(opened, present.metadata, { uid, policy: 'Retain', clusterPath: this.resolution.path });
        this.tell(holder, `removed ${holder.name} from a cluster path that was not its own`);
      }
      const hasGone = (): boolean => fleet.controlPlanes.get(holder)?.metadata.uid !== uid;
      await this.until(hasGone, `${keyOf(holder)} is still being deleted. Its page says what it waits for.`);
    }
    if (await opened.read(CONTROL_PLANES, holder)) return;
    for (const [resource, store] of [
      [ENDPOINTS, fleet.endpoints],
      [HTTP_ROUTES, fleet.routes],
    ] as const)
      for (const { metadata } of ownedAmong<KubeObject>(store.inNamespace(holder.namespace), holder))
        await actor.client.delete(resource, { ...metadata, resourceVersion: undefined });
  }

  private async rotate(kept: ControlPlane): Promise<void> {
    const { opened } = this;
    await this.awaitKubeconfig(kept);
    await opened.actor.require(rotatePermission(kept.metadata), { now: true });
    const { oldTokenRefused, stillExposed } = await rotate({ ...opened, signal: this.lock.cancelled }, kept);
    if (stillExposed || !oldTokenRefused)
      throw new AppError(
        'Unavailable',
        stillExposed ?? 'Planedeck could not confirm that the old token is now refused.',
      );
  }

  /** If this fails, or a crash has lost the token, the finding `CredentialsExposed` stays and says what to do. */
  private async revoke(access: Visitable): Promise<void> {
    const { opened } = this;
    const { path } = this.resolution;
    const exposed = await opened.services.exposures.read(path);
    const waysIn = await findWaysIn(access);
    if (!(await revokeUnusedPath(opened, access)))
      throw new AppError('Unavailable', 'Planedeck could not confirm that the old token is now refused.');
    if (waysIn) await opened.services.usage.noteFound(path, waysIn);
    if (exposed) await opened.services.exposures.noteRotation(path, exposed, waysIn?.length);
  }

  private async bringBack({ holder, comeback, copy, registrations }: Eviction): Promise<void> {
    const { opened } = this;
    if (comeback) {
      const input = { ...comeback.input, fromSnapshot: copy ? this.journal.snapshot : undefined };
      const write = (draft: DraftInput, dryRun?: boolean): Promise<ControlPlane> => create(opened, draft, { dryRun });
      const created = await this.retrying(LAGGING, () => (copy ? createClone(opened, input, write) : write(input)));
      this.tell(holder, `created ${holder.name} again on a path of its own, ${copy ? 'with a copy' : 'empty'}`);
      await seenIn(opened.fleet.controlPlanes, created);
    }
    const owner = await opened.read(CONTROL_PLANES, holder);
    const isHome = opened.fleet.claims.holderFor(holder).namespaceUid === holder.namespaceUid;
    if (owner && isHome)
      for (const each of registrations) await addRegistration(opened, each, owner).catch(ignoring(409));
  }

  /** A keeper that did not hold the claim may get its Endpoint, and so its kubeconfig, only now. */
  private async awaitKubeconfig({ metadata }: ControlPlane): Promise<void> {
    await this.retrying(['KubeconfigUnavailable'], () => accessTo(this.opened, metadata));
  }

  private async retrying<T>(codes: ErrorCode[], attempt: () => Promise<T>): Promise<T> {
    const deadline = Date.now() + PATIENCE_MS.step;
    for (;;) {
      await this.proceed();
      try {
        return await attempt();
      } catch (error) {
        if (!codes.includes(toAppError(error).code) || !(await this.pause(deadline))) throw error;
      }
    }
  }

  private async until(holds: () => boolean | Promise<boolean>, failure: string, ms = PATIENCE_MS.step): Promise<void> {
    const deadline = Date.now() + ms;
    while (!(await holds())) if (!(await this.pause(deadline))) throw new AppError('Unavailable', failure);
  }

  /** Resolves to whether there is time for another try. */
  private async pause(deadline: number): Promise<boolean> {
    const { signal } = this.opened.cluster;
    await sleep(POLL_MS, signal);
    this.lock.cancelled.throwIfAborted();
    return Date.now() < deadline && !signal.aborted;
  }

  /** For one tenant's activity, so the action must not name the other. */
  private tell({ namespace, name }: Holder, action: string): void {
    this.opened.actor.record({ namespace, controlPlane: name, action });
  }
}
