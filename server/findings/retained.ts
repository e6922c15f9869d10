import { z } from 'zod';
import { isHeldBy } from '@/lib/claims/claim';
import { AppError, clientGone, isAppError } from '@/lib/errors';
import {
  purgeRequest,
  type pageQuery,
  type PurgeOutcome,
  type RetainedPage,
  type RetainedPath,
} from '@/lib/findings/api';
import { hasNoRights, queryFindings } from '@/lib/findings/query';
import { describeRetained, purgeEffects, purgerOf, retainedClaim } from '@/lib/findings/retained';
import { UNREADABLE_CLAIM } from '@/lib/findings/rules/sides';
import { keyOf, type Ref } from '@/lib/kube/object';
import { silenceRemedy } from '@/lib/operator/outdated';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan, planOf } from '@/lib/plan/plan';
import { permission, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { pathOf } from '@/lib/schemas/control-plane';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { limitsOf } from '@/lib/schemas/lifetime';
import type { List } from '@/lib/schemas/replies';
import { isSnapshot } from '@/lib/snapshots/journal';
import type { Context, ReadContext, WriteContext } from '../cluster/cluster';
import { seenIn } from '../cluster/seen';
import { cannotCheck } from '../cluster/watches';
import { deleteGuarded } from '../control-planes/delete';
import { toAppError } from '../kube/app-error';
import { waitUntil } from '../process/timing';
import { requireRightToErase } from '../snapshots/required';
import { openAudit } from './auditor';
import { canErase, EARLIER_CLAIM, purgerFor, requireRetained, placeOfPurge } from './purges';

export async function listRetained(context: Context, query: z.infer<typeof pageQuery>): Promise<RetainedPage> {
  const { audit, rights } = await openAudit(context);
  const { items, total } = queryFindings(audit, { ...query, code: 'RetainedData' }, rights, Date.now());
  const opened = await context.cluster.openList(context.actor);
  const retained = items.flatMap(
    ({ clusterPath = '' }) => opened.judge((all) => describeRetained(clusterPath, all)) ?? [],
  );
  return {
    items: await Promise.all(
      retained.map(async (item) => ({
        ...item,
        reattachDenied: await reattachDenial(context, item),
        purgeDenied: await purgeDenial(opened, item.clusterPath),
      })),
    ),
    total,
    denied: await context.cluster.writeDenial(context.actor, PLATFORM_ADMIN),
    forbidden: hasNoRights(rights),
  };
}

/** A tenant is shown only what their own namespace left, and may take that back unless it was meant to be erased. */
async function reattachDenial(
  { cluster, actor }: Context,
  { namespace, name, underDestroy, purging }: RetainedPath,
): Promise<string | null> {
  if (!name) return UNREADABLE_CLAIM;
  if (purging) return 'It is being purged. Call that off first.';
  const isAdminsAlone = underDestroy || (await actor.isPlatformAdmin());
  return cluster.writeDenial(
    actor,
    isAdminsAlone ? PLATFORM_ADMIN : permission('create', CONTROL_PLANES, { namespace }),
  );
}

const OPERATOR_WAIT_MS = 45_000;

/**
 * Planedeck never touches etcd. It gives the data to a control plane whose policy is Destroy and deletes that, so the
 * operator erases it. The control plane is named after the path, so a purge that was cut short can be asked for again.
 */
export async function purgeRetained(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
  query: PlanQuery = {},
): Promise<Planned<Ref & { clusterPath: string }>> {
  const ref = purgerOf(clusterPath);
  const isAdmin = await actor.isPlatformAdmin();
  const opened = await (isAdmin
    ? cluster.openAsAdmin(actor, { write: true })
    : cluster.openList(actor, { write: true }));
  if (isAdmin) for (const verb of ['create', 'delete']) await actor.require(permission(verb, CONTROL_PLANES, ref));
  const reply = { ...ref, clusterPath, plan: confirmPlan(await reviewPurge(opened, clusterPath), query, clusterPath) };
  if (query.dryRun) return reply;
  if (!isAdmin) return beginPurge(opened, clusterPath).then(() => reply);

  const purger = await purgerFor(opened, clusterPath);
  if (!purger.metadata.deletionTimestamp) {
    recordStart(opened, purger);
    await destroy(opened, purger, clusterPath);
  }
  return reply;
}

/** Each path has its own outcome. The leader finishes what has begun, so this does not wait for the operator. */
export async function purgeMany(
  { cluster, actor, signal }: Context,
  { clusterPaths }: z.infer<typeof purgeRequest>,
  query: PlanQuery = {},
): Promise<Planned<List<PurgeOutcome>>> {
  const opened = await cluster.openList(actor, { write: true });
  const reviews = new Map<string, Effect[] | AppError>();
  for (const clusterPath of clusterPaths)
    reviews.set(clusterPath, await reviewPurge(opened, clusterPath).catch(toAppError));
  const plan = confirmPlan(
    [...reviews.values()].flatMap((review) => (isAppError(review) ? [] : review)),
    query,
  );

  const begin = async (clusterPath: string, shown: Effect[]): Promise<void> => {
    // The paths before this one have taken a while, in which it may have changed.
    confirmPlan(await reviewPurge(opened, clusterPath), { confirm: query.confirm && planOf(shown).confirmation });
    await beginPurge(opened, clusterPath);
  };
  const items: PurgeOutcome[] = [];
  for (const [clusterPath, review] of reviews) {
    if (signal?.aborted) throw clientGone();
    let refusal = isAppError(review) ? review : undefined;
    if (!isAppError(review) && !query.dryRun)
      refusal = await begin(clusterPath, review).then(() => undefined, toAppError);
    items.push({ clusterPath, error: refusal && { code: refusal.code, message: refusal.message } });
  }
  return { items, plan };
}

/** What purging a path would erase, if the actor may purge it. */
async function reviewPurge(opened: WriteContext, clusterPath: string): Promise<Effect[]> {
  const { actor, fleet, services } = opened;
  const denial = await purgeDenial(opened, clusterPath);
  if (denial) throw new AppError('Forbidden', denial);
  const { namespace, name } = fleet.claims.of(clusterPath)?.holder ?? {};
  const isOwn = !(await actor.isPlatformAdmin());
  await actor.require(isOwn ? permission('delete', CONTROL_PLANES, { namespace, name }) : PLATFORM_ADMIN, {
    now: true,
  });
  const snapshots = services.snapshots;
  if (snapshots.isOn && !snapshots.areCurrent) throw cannotCheck();
  const [claim, doomed] = [requireRetained(clusterPath, fleet), snapshots.on(clusterPath).filter(isSnapshot)];
  await requireRightToErase(opened, doomed);
  return purgeEffects(claim, doomed);
}

async function beginPurge(opened: WriteContext, clusterPath: string): Promise<void> {
  recordStart(opened, await opened.services.purges.begin(opened.cluster, clusterPath));
}

/** The leader records the end, since the purge can still be called off. */
function recordStart({ actor, fleet }: WriteContext, purger: ControlPlane): void {
  actor.record({ ...placeOfPurge(purger, fleet), action: `began to purge the retained data at ${pathOf(purger)}` });
}

/** A tenant may purge what their own namespace left. The refusal is the same for another's path as for an unknown one. */
async function purgeDenial(
  { cluster, actor, fleet, services, judge }: ReadContext,
  clusterPath: string,
): Promise<string | null> {
  if (await actor.isPlatformAdmin()) return cluster.writeRefusal?.message ?? null;
  const claim = judge((all) => retainedClaim(clusterPath, all));
  const holder = claim?.holder && isHeldBy(claim, fleet.claims.holderFor(claim.holder)) ? claim.holder : undefined;
  if (!holder || !(await actor.can(permission('delete', CONTROL_PLANES, holder))))
    return 'You may purge only retained data of a namespace where you may delete control planes.';
  const [{ record } = {}] = services.deletions.outcomes((each) => each.clusterPath === clusterPath);
  if (record?.className && !limitsOf(fleet.classes.get({ name: record.className })).allowDestroy)
    return `Its class, ${record.className}, forbids Destroy. Ask a platform admin to purge it.`;
  return cluster.writeRefusal?.message ?? null;
}

/** Takes away the control plane of a purge that has not ended, under Retain, and gives the claim back. */
export async function cancelPurge(
  { cluster, actor }: Context,
  { clusterPath }: { clusterPath: string },
): Promise<{ clusterPath: string; mayBeErased: boolean }> {
  const ref = purgerOf(clusterPath);
  const opened = await cluster.openAsAdmin(actor, { write: true });
  if (!(await opened.read(CONTROL_PLANES, ref)))
    throw new AppError('NotFound', `No purge of "${clusterPath}" is under way.`);
  const purger = await actor.client.patch(CONTROL_PLANES, ref, { spec: { deletionPolicy: 'Retain' } });
  const { metadata } = purger;
  const mayBeErased = metadata.deletionTimestamp !== undefined;
  actor.record({
    ...placeOfPurge(purger, opened.fleet),
    action: `called off the purge of the retained data at ${clusterPath}${mayBeErased ? ', some of which may already be erased' : ''}`,
  });
  await opened.services.claims.giveBack(clusterPath, ref, metadata.annotations?.[EARLIER_CLAIM]);
  await deleteGuarded(opened, ref, { policy: 'Retain', clusterPath });
  return { clusterPath, mayBeErased };
}

async function destroy(opened: WriteContext, purger: ControlPlane, path: string): Promise<void> {
  const { metadata } = purger;
  await seenIn(opened.fleet.controlPlanes, purger);
  const isTakenUp = (): boolean => {
    const current = opened.fleet.controlPlanes.get(metadata);
    if (current?.spec.deletionPolicy !== 'Destroy')
      throw new AppError('Conflict', 'Nothing has been erased: the purge was called off.');
    return canErase(current);
  };
  await waitUntil('the operator', isTakenUp, { timeoutMs: OPERATOR_WAIT_MS, signal: opened.cluster.signal }).catch(
    (error: unknown) => {
      if (isAppError(error)) throw error;
      const message = `Nothing has been erased: the operator has not made ${keyOf(metadata)} Ready. Purge again once it has, or call the purge off. ${silenceRemedy(opened.services.operator.state)}`;
      throw new AppError('Unavailable', message);
    },
  );

  await deleteGuarded(opened, metadata, { policy: 'Destroy', clusterPath: path });
}
