import { claimRef, isHeldBy, readClaim, type Claim } from '@/lib/claims/claim';
import { NAME_LABEL } from '@/lib/kplane';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import type { Unlinked } from '@/lib/relink/api';
import { planRelink, viewOfRelink, type Relink } from '@/lib/relink/plan';
import { pathOf } from '@/lib/schemas/control-plane';
import { ActivityRecords } from '../../cluster/activity-log';
import { Manager } from '../../cluster/manager';
import { NoticeHub } from '../../cluster/notices';
import { seenIn } from '../../cluster/seen';
import { retryOnConflict } from '../../kube/errors';
import { observe } from '../../kube/observe';
import { mapAtOnce, sleep } from '../../process/timing';
import { Tenants } from '../tenants';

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

  /** Activity is kept by UID too. */
  async carryActivity(earlierUid: string, uid: string): Promise<void> {
    for (const source of ['planedeck', 'kubectl'] as const)
      await new ActivityRecords(this.manager.service, source).carry(earlierUid, uid);
  }
}
