import { isHeldBy, type Claims } from '@/lib/claims/claim';
import type { PathRights } from '@/lib/guards/path';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import type { Manager } from '../cluster/manager';
import { prepareDeletion } from './destroy';
import { liveClaims } from './live';
import { sweepLocks } from './locks';
import { reconcileClaims } from './reconciler';
import { reserve, type Reservation } from './reserve';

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

  reserve(object: ControlPlane, rights: PathRights, options?: { admitting: boolean }): Promise<Reservation> {
    return reserve(this.manager.service, this.manager.fleet, object, rights, options);
  }

  prepareDeletion(controlPlane: ControlPlane): Promise<void> {
    return prepareDeletion(this.manager.service, controlPlane, this.manager.fleet);
  }
}
