import { idleExpiryOf } from '../schemas/idle';
import type { ControlPlane } from '../schemas/kplane';
import { expiryOf, GRACE_SECONDS } from '../schemas/lifetime';
import type { FleetView } from './view';

export interface NextExpiry {
  /** Both are in milliseconds. */
  at: number;
  warnsFrom: number;
  /** In seconds. It is set if this expiry comes from idleness, and not from a date. */
  maxIdle?: number;
}

/** The earlier of a control plane's own expiry and the one that its class gives it for being idle. */
export function nextExpiryOf(controlPlane: ControlPlane, fleet: FleetView, now = Date.now()): NextExpiry | undefined {
  const at = expiryOf(controlPlane);
  const idle = idleExpiryOf(controlPlane, fleet.idleCountOf(controlPlane), now);
  if (at === undefined || Number.isNaN(at)) return idle;
  const warnsFrom = Math.min(at - GRACE_SECONDS * 1000, idle?.warnsFrom ?? Infinity);
  return idle && idle.at < at ? { ...idle, warnsFrom } : { at, warnsFrom };
}
