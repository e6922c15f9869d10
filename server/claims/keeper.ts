import { CLAIM_FORMAT, claimRef, isHeldBy, readClaim, type Claims, type Holder } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import type { PathRights } from '@/lib/guards/path';
import type { Ref } from '@/lib/kube/object';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { seenIn } from '../cluster/seen';
import { retryOnConflict } from '../kube/errors';
import { prepareDeletion } from './destroy';
import { markExposed } from './exposure';
import { liveClaims } from './live';
import { sweepLocks } from './locks';
import { reconcileClaims } from './reconciler';
import { reserve, type Reservation } from './reserve';
import { writeClaim } from './take';

/** Keeps the claims on cluster paths. Only the service identity writes them, so commands ask here. */
export class ClaimKeeper {
  constructor(private readonly manager: Manager) {
    manager.lead((term) => reconcileClaims(manager, term));
    manager.sweep(() => sweepLocks(manager.service));
  }

  /** The claims, with this control plane's read afresh. */
  live(controlPlane: ControlPlane): Promise<Claims> {
    const { service, fleet } = this.manager;
    return liveClaims(service, fleet.claims, controlPlane.metadata, pathOf(controlPlane));
  }

  async holdsClaim(controlPlane: ControlPlane): Promise<boolean> {
    const claims = await this.live(controlPlane);
    return isHeldBy(claims.of(pathOf(controlPlane)), claims.holderFor(controlPlane.metadata));
  }

  reserve(
    object: ControlPlane,
    rights: PathRights,
    options: { admitting?: boolean; user: string },
  ): Promise<Reservation> {
    return reserve(this.manager.service, this.manager.fleet, object, rights, options);
  }

  /** Gives a path to a control plane that is on it already, unless the claim is no longer `from`'s. */
  async handOver(path: string, from: Holder | undefined, to: Holder): Promise<void> {
    const { service, fleet } = this.manager;
    await markExposed(service, path, [{ code: 'ClusterPathShared' }]);
    await retryOnConflict(async () => {
      const record = await service.get(CONFIG_MAPS, claimRef(path));
      if (record && ![from, to].some((holder) => holder && isHeldBy(readClaim(record), holder)))
        throw new AppError('Conflict', `The claim on "${path}" has just changed hands. Review the path again.`);
      await seenIn(fleet.claimRecords, await writeClaim(service, { path, holder: to, seen: true }, record));
    });
  }

  /** Puts a claim back as it was before `taker` had it. `earlier` is its `data` then, as JSON. */
  async giveBack(path: string, taker: Ref, earlier: string | undefined): Promise<void> {
    const { service, fleet } = this.manager;
    const data = earlier && CLAIM_FORMAT.schema.parse(JSON.parse(earlier));
    await retryOnConflict(async () => {
      const record = await service.get(CONFIG_MAPS, claimRef(path));
      if (data && record && isHeldBy(readClaim(record), fleet.claims.holderFor(taker)))
        await seenIn(fleet.claimRecords, await service.update(CONFIG_MAPS, { ...record, data }));
    });
  }

  prepareDeletion(controlPlane: ControlPlane): Promise<void> {
    return prepareDeletion(this.manager.service, controlPlane, this.manager.fleet);
  }
}
