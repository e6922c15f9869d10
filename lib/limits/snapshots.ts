import { AppError } from '../errors';
import type { KubeObject } from '../kube/object';
import { LIMIT_ANNOTATIONS, usageLimitsOf } from '../schemas/class-limits';
import type { Amount } from './cost';
import { DIMENSIONS } from './room';
import { describeAmount, unknownLimit, unreadableLimit, type ClassLimits } from './words';

/** A clone is filled without the proxy, so its snapshot is held to the limits before anything is made. */
export function requireRoomForClone(itsClass: KubeObject | undefined, snapshot: Amount): void {
  const [limits, className] = [usageLimitsOf(itsClass), itsClass?.metadata.name ?? ''];
  for (const [of, name] of DIMENSIONS) {
    const limit = limits[name] ?? Infinity;
    if (snapshot[of] <= limit) continue;
    const cause = Number.isNaN(limit)
      ? unreadableLimit(className, LIMIT_ANNOTATIONS[name])
      : `The snapshot holds ${describeAmount(of, snapshot[of])}, and the class "${className}" allows ${describeAmount(of, limit)}`;
    throw new AppError('Invalid', `${cause}. Choose another class, or ask a platform admin to change its limit.`);
  }
}

/** Why a restore that adds `growth` does not fit, if it does not. `measure` is called only if a limit could be passed. */
export async function restoreRefusal(
  limits: ClassLimits,
  growth: Amount,
  measure: () => Promise<Amount>,
): Promise<string | undefined> {
  let held: Amount | undefined;
  for (const [of, name] of DIMENSIONS) {
    const limit = limits[name];
    if (limit === undefined || growth[of] <= 0) continue;
    if (Number.isNaN(limit)) return unknownLimit(limits, of);
    held ??= await measure();
    if (held[of] + growth[of] > limit)
      return `The class "${limits.className}" limits this control plane to ${describeAmount(of, limit)}. It holds ${describeAmount(of, held[of])}, and the restore would add ${describeAmount(of, growth[of])}. Restore a part, restore with prune, delete what you no longer need, or ask a platform admin for a higher limit.`;
  }
  return undefined;
}
