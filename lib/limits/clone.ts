import { AppError } from '../errors';
import type { KubeObject } from '../kube/object';
import { LIMIT_ANNOTATIONS, usageLimitsOf } from '../schemas/class-limits';
import type { Amount } from './cost';
import { DIMENSIONS } from './room';
import { describeAmount, unreadableLimit } from './words';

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
