import { claimRef, isHeldBy, readClaim, type Claim } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { NAME_LABEL } from '@/lib/kplane';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { returnEffect } from '@/lib/pipelines/effects';
import type { Effect, Planned, PlanQuery } from '@/lib/plan/api';
import { confirmPlan } from '@/lib/plan/plan';
import { PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import type { RelinkPlan, RelinkRequest, Unlinked } from '@/lib/relink/api';
import {
  chosenOf,
  forgottenTree,
  planRelink,
  relinkedTree,
  relinkEffects,
  viewOfRelink,
  type Relink,
} from '@/lib/relink/plan';
import { pathOf } from '@/lib/schemas/control-plane';
import type { List } from '@/lib/schemas/replies';
import type { Context, ReadContext } from '../cluster/cluster';
import { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';
import { observe } from '../kube/observe';
import { mapAtOnce, sleep } from '../process/timing';
import { openTree } from './change';
import { Tenants } from './tenants';

const LOOK_EVERY_MS = 1_000;
const WRITES_AT_ONCE = 16;

/** Knows which namespaces Planedeck's records no longer fit, and rewrites their claims when an admin says so. */
export class Relinker {
  private known: Unlinked[] = [];
  private isOutdated = true;

  constructor(
    private readonly manager: Manager,
    private readonly tenants: Tenants,
    notices: NoticeHub,
  ) {
    const { fleet, watches } = manager;
    const outdate = (): boolean => (this.isOutdated = true);
    // A management namespace comes and goes with each control plane, and is nobody's tenant.
    this.tenants.watch.changes.add(
      (name) => fleet.namespaces.get({ name })?.metadata.labels?.[NAME_LABEL] || outdate(),
    );
    watches.stateChanges.add(outdate);
    // Most changes in a fleet are to control planes and their claims, and bear on this only where a UID differs.
    const follow = (claim: Claim | undefined): unknown =>
      claim?.holder && !isHeldBy(claim, fleet.claims.holderFor(claim.holder)) && outdate();
    observe(fleet.claimRecords, manager.signal, (record) => follow(readClaim(record)));
    fleet.controlPlanes.subscribe((next, previous) => {
      const comingOrGoing = next && previous ? undefined : (next ?? previous);
      if (comingOrGoing) follow(fleet.claims.of(pathOf(comingOrGoing)));
    });
    manager.run(async (signal) => {
      for (let told = '[]'; !signal.aborted; await sleep(LOOK_EVERY_MS, signal)) {
        const now = JSON.stringify(this.unlinked());
        if (now !== told) notices.publish({ topic: 'session' });
        told = now;
      }
    });
  }

  /** While the cache cannot be trusted it is what was last known, since a gap there would look like a loss. */
  unlinked(): Unlinked[] {
    const { watch } = this.tenants;
    if (this.isOutdated && !watch.refusal() && this.manager.watches.guardsAreCurrent) {
      this.known = viewOfRelink(planRelink(watch.forest, this.manager.fleet)).items;
      this.isOutdated = false;
    }
    return this.known;
  }

  /** The offered claims go to the namespace as it is now, unless it is forgotten. The rest are never offered again. */
  async settleClaims({ uid, earlierUid, claims }: Relink, { forget = false }): Promise<void> {
    const { service, fleet } = this.manager;
    const isGiven = ({ holder }: Claim): boolean => !forget && holder?.namespaceUid === earlierUid;
    // In this order, a relink that is cut short offers the same again.
    for (const part of [claims.filter((claim) => !isGiven(claim)), claims.filter(isGiven)]) {
      await mapAtOnce(WRITES_AT_ONCE, part, (claim) =>
        retryOnConflict(async () => {
          const record = await service.get(CONFIG_MAPS, claimRef(claim.path));
          if (!record || !claim.holder || !isHeldBy(readClaim(record), claim.holder)) return;
          const data = { ...record.data, ...(isGiven(claim) ? { namespaceUid: uid } : { keptApart: 'true' }) };
          await seenIn(fleet.claimRecords, await service.update(CONFIG_MAPS, { ...record, data }));
        }),
      );
    }
  }
}

export async function previewRelink({ cluster, actor }: Context): Promise<RelinkPlan> {
  const { services, fleet } = await cluster.openAsAdmin(actor);
  return viewOfRelink(planRelink(services.tenants.forest({ current: true }), fleet));
}

/** The jobs that could sign in to the earlier namespace can do so again. */
async function pipelineEffects({ services }: ReadContext, chosen: Relink[]): Promise<Effect[]> {
  const effects = await mapAtOnce(WRITES_AT_ONCE, chosen, async ({ view, earlierUid }) =>
    (earlierUid ? await services.pipelines.read(earlierUid) : []).map((each) => returnEffect(view.name, each)),
  );
  return effects.flat();
}

/** Gives namespaces that were restored with new UIDs their place in the tree, their quotas and their paths back. */
export async function relink(
  context: Context,
  request: RelinkRequest,
  query: PlanQuery = {},
): Promise<Planned<List<Unlinked>>> {
  const opened = await openTree(context, PLATFORM_ADMIN);
  const { actor, fleet, forest, writer } = opened;
  const { forget } = request;
  const outdated = new AppError(
    'Conflict',
    'Something has changed since the preview, so nothing more was done. Review it again.',
    { field: 'fingerprint' },
  );

  const unlinked = planRelink(forest, fleet);
  if (request.fingerprint && request.fingerprint !== viewOfRelink(unlinked).fingerprint) throw outdated;
  const chosen = chosenOf(unlinked, request);
  const uids = new Map(chosen.map(({ view }) => [view.name, forest.tree.get(view.name)?.uid]));
  for (const { view, uid } of chosen)
    if (((await opened.read(NAMESPACES, { name: view.name }))?.metadata.uid ?? '') !== uid) throw outdated;
  const items = chosen.map(({ view }) => view);
  const plan = confirmPlan(
    [...relinkEffects(forest, chosen, forget), ...(forget ? [] : await pipelineEffects(opened, chosen))],
    query,
  );
  if (query.dryRun) return { items, plan };

  // The tree last: until it is written the namespace counts as replaced, so a relink that is cut short can be repeated.
  const { activityHistory, relinker, snapshots, usageHistory } = opened.services;
  for (const each of chosen) {
    await relinker.settleClaims(each, { forget });
    if (forget || !each.earlierUid) continue;
    await activityHistory.relink(each.earlierUid, each.uid);
    await snapshots.relink(each.earlierUid, each.uid);
    await opened.services.pipelines.relink(each.earlierUid, each.uid);
  }
  if (!forget)
    await usageHistory.relink(
      new Map(chosen.flatMap(({ earlierUid, uid }) => (earlierUid ? [[earlierUid, uid]] : []))),
    );
  const names = chosen.flatMap(({ view, entry }) => [view.name, entry?.parent]);
  await writer.change(names, (tree) => {
    if ([...uids].some(([name, uid]) => tree.get(name)?.uid !== uid)) throw outdated;
    return (forget ? forgottenTree : relinkedTree)(tree, chosen);
  });

  for (const { view } of chosen) {
    const action = forget ? `forgot what Planedeck knew of ${view.name}` : `relinked ${view.name}`;
    actor.record({ action }, ...(forget ? [] : [{ namespace: view.name, action }]));
  }
  return { items, plan };
}
