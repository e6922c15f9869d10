import { AppError } from '@/lib/errors';
import { keyOf, type Ref } from '@/lib/kube/object';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { permission, rotatePermission } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ResolutionRequest, ResolvedPath, SharedPath } from '@/lib/shared-paths/api';
import { abandonEffects, resolutionEffects } from '@/lib/shared-paths/effects';
import {
  describeSharedPath,
  needsCopy,
  planResolution,
  RESOLUTION_FORMAT,
  type Resolution,
  type ResolutionJournal,
} from '@/lib/shared-paths/resolution';
import { isRestore, isSnapshot, phaseOf } from '@/lib/snapshots/journal';
import { recordMeta } from '@/lib/state';
import { kubeconfigUsersOf } from '../../access/rotate';
import type { Context, WriteContext } from '../../cluster/cluster';
import { JobLock } from '../../cluster/jobs/lock';
import type { Manager } from '../../cluster/manager';
import { Records } from '../../cluster/records';
import { earlierSnapshot, secretsAt, secretsIn } from './copy';
import { ResolutionRun } from './run';

type AtPath = { clusterPath: string };

export async function getSharedPath({ cluster, actor }: Context, { clusterPath }: AtPath): Promise<SharedPath> {
  const { services, fleet } = await cluster.openAsAdmin(actor);
  const view = describeSharedPath(clusterPath, await services.resolutions.read(clusterPath), fleet);
  if (view.parties.length === 0) throw new AppError('NotFound', `No control plane uses "${clusterPath}".`);
  return view;
}

/**
 * Leaves a cluster path to one control plane. It runs in the admin's request, since only a person may create control
 * planes in a tenant. If that is cut short, the same request does what is left.
 */
export async function resolveSharedPath(
  { cluster, actor }: Context,
  { clusterPath }: AtPath,
  request: ResolutionRequest,
  query: PlanQuery,
): Promise<Planned<ResolvedPath>> {
  const opened = await cluster.openAsAdmin(actor, { write: true });
  const journals = opened.services.resolutions;

  async function resolve(lock?: JobLock): Promise<Planned<ResolvedPath>> {
    const earlier = await journals.read(clusterPath);
    const { network } = opened.services;
    const resolution = planResolution(clusterPath, request, earlier, network, Date.now());
    await requireFeasible(opened, resolution);
    const secrets = await secretsToCopy(opened, resolution, earlier);
    const plan = confirmPlan(await effectsOf(opened, resolution, secrets), query);
    const checkCopy = async (saved: string[]): Promise<void> => {
      const shown = new Set(secrets);
      if (query.confirm === undefined || saved.every((name) => shown.has(name))) return;
      const message = 'The copy would hold Secrets that the plan did not show, so no control plane was removed.';
      const grown = confirmPlan(await effectsOf(opened, resolution, saved), {});
      throw new AppError('PlanChanged', `${message} Read the new plan, and confirm again.`, { plan: grown });
    };
    if (lock) await new ResolutionRun(opened, resolution, earlier, lock).run(checkCopy);

    const evicted = resolution.evictions.flatMap(({ holder: { namespace, name }, comeback, copy }) => {
      const successor = comeback?.object ?? opened.fleet.controlPlanes.get({ namespace, name });
      return successor ? { namespace, name, clusterPath: pathOf(successor), copy } : [];
    });
    return { clusterPath, evicted, plan };
  }
  return query.dryRun ? resolve() : journals.whileLocked(clusterPath, actor.identity.username, resolve);
}

/** Drops the journal of a resolution that cannot be finished. The findings then say what is left. */
export async function abandonResolution(
  { cluster, actor }: Context,
  { clusterPath }: AtPath,
  query: PlanQuery,
): Promise<Planned<AtPath & { missing: Ref[] }>> {
  const { services, fleet } = await cluster.openAsAdmin(actor, { write: true });
  const journals = services.resolutions;

  async function abandon(): Promise<Planned<AtPath & { missing: Ref[] }>> {
    const journal = await journals.read(clusterPath);
    if (!journal) throw new AppError('NotFound', `No resolution of "${clusterPath}" is unfinished.`);
    const missing = journal.evicted
      .map(({ holder: { namespace, name } }) => ({ namespace, name }))
      .filter((ref) => !fleet.controlPlanes.get(ref) || fleet.controlPlanes.get(ref)?.metadata.deletionTimestamp);
    const plan = confirmPlan(abandonEffects(clusterPath, missing), query);
    if (!query.dryRun) {
      await journals.remove(clusterPath);
      actor.record({ action: `abandoned the resolution of the cluster path ${clusterPath}` });
    }
    return { clusterPath, missing, plan };
  }
  return query.dryRun ? abandon() : journals.whileLocked(clusterPath, actor.identity.username, abandon);
}

/** Refuses now what the pure plan cannot know, and what would otherwise stop the run halfway. */
async function requireFeasible({ actor, services }: WriteContext, resolution: Resolution): Promise<void> {
  const { path, kept, evictions } = resolution;
  if (kept) await actor.require(rotatePermission(kept.metadata));
  for (const { holder } of evictions)
    for (const verb of ['patch', 'delete', 'create'])
      await actor.require(permission(verb, CONTROL_PLANES, { namespace: holder.namespace }));
  const snapshots = services.snapshots;
  if (snapshots.on(path).some((each) => isRestore(each) && each.kind !== 'preview' && phaseOf(each) === 'Running'))
    throw new AppError('Conflict', `A restore is writing to "${path}". Try again when it has ended.`);
  if (!needsCopy(evictions)) return;
  snapshots.requireOn();
  await snapshots.requireKey();
  await snapshots.requireCloning();
}

async function secretsToCopy(
  opened: WriteContext,
  resolution: Resolution,
  earlier: ResolutionJournal | undefined,
): Promise<string[]> {
  if (!needsCopy(resolution.evictions)) return [];
  const snapshot = await earlierSnapshot(opened, earlier?.snapshot);
  return snapshot && phaseOf(snapshot) === 'Succeeded'
    ? secretsIn(opened, snapshot)
    : secretsAt(opened, resolution.path);
}

async function effectsOf(opened: WriteContext, resolution: Resolution, secrets: string[]): Promise<Effect[]> {
  const { services, fleet } = opened;
  const { path, kept, takesClaim, evictions } = resolution;
  const gainers = [
    ...(kept && takesClaim ? [kept.metadata] : []),
    ...evictions.filter(({ copy }) => copy).map(({ holder }) => holder),
  ];
  const entitlements = new Map(
    await Promise.all(gainers.map(async (ref) => [keyOf(ref), await services.entitlements.into(ref, false)] as const)),
  );
  const snapshots = services.snapshots.on(path).filter(isSnapshot);
  const around = {
    entitlementsOf: (ref: Ref) => entitlements.get(keyOf(ref)) ?? [],
    secrets,
    snapshots: snapshots.map(({ id }) => id),
    kubeconfigUsers: kept ? kubeconfigUsersOf(opened, kept) : { people: [], registrations: [] },
  };
  return resolutionEffects(resolution, around, fleet);
}

export const RESOLUTION_LOCK = { record: 'resolution-lock', version: '1' };

/** Stores the journals of unfinished resolutions, and lets one request at a time work on a path. */
export class ResolutionJournals extends Records<ResolutionJournal> {
  constructor({ service, fleet }: Manager) {
    super(service, RESOLUTION_FORMAT, fleet.exposureRecords);
  }

  /** It waits for the lock of a process that has died, and refuses while another one is at work. */
  async whileLocked<T>(clusterPath: string, user: string, work: (lock: JobLock) => Promise<T>): Promise<T> {
    const { name: id } = this.ref(clusterPath);
    const type = { journal: RESOLUTION_FORMAT, lock: recordMeta(RESOLUTION_LOCK, id), isTransient: true };
    const job = { id, kind: 'resolution', clusterPath, user, startedAt: new Date().toISOString() } as const;
    return (await JobLock.take(this.client, { ...type, busy: 'Conflict' }, job)).during(work);
  }
}
