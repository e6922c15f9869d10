import { AppError } from '../errors';
import { plural } from '../numbers';
import { LIMIT_ANNOTATIONS, type UsageLimits } from '../schemas/class-limits';
import { formatSize } from '../snapshots/size';
import type { Amount } from './cost';
import type { Shortage } from './room';

/** The limits on size of a class that `isMissing` are NaN, like those that cannot be read. */
export type ClassLimits = UsageLimits & { className: string; isMissing?: boolean };

/** Such as `12.5 MiB` or `300 objects`. */
export const describeAmount = (of: keyof Amount, value: number): string =>
  of === 'bytes' ? formatSize(value) : plural(value, 'object');

export const unreadableLimit = (className: string, annotation: string): string =>
  `The annotation ${annotation} of the class "${className}" cannot be read`;

export function unknownLimit({ className, isMissing }: ClassLimits, of: keyof Amount): string {
  const stop = 'so nothing can be added to this control plane. Reading and deleting still work.';
  return isMissing
    ? `The class "${className}" does not exist and its limits are not known, ${stop} Choose another class under Edit.`
    : `${unreadableLimit(className, LIMIT_ANNOTATIONS[of === 'bytes' ? 'maxBytes' : 'maxObjects'])}, ${stop} Ask a platform admin to correct it.`;
}

/** With `mayClear` a measurement could find room, so the answer is one that kubectl and client-go repeat by themselves. */
export function roomRefusal(limits: ClassLimits, shortage: Shortage, cost: Amount, mayClear: boolean): AppError {
  const [{ className }, { of, limit, measured }] = [limits, shortage];
  if (Number.isNaN(limit)) return new AppError('Forbidden', unknownLimit(limits, of));
  const allowed = `The class "${className}" limits this control plane to ${describeAmount(of, limit)}`;
  const held =
    measured === undefined ? 'has not been measured yet' : `held ${describeAmount(of, measured)} when last measured`;
  const wayOn = 'what you no longer need, or ask a platform admin for a higher limit or another class.';
  return mayClear
    ? new AppError(
        'TooManyRequests',
        `${allowed}. It ${held}, and recent writes may have used up the rest. Try again in a few seconds. If it is full, delete ${wayOn}`,
        { retryAfter: 2 },
      )
    : new AppError(
        'Forbidden',
        `${allowed}. It ${held}, and this would add ${describeAmount(of, cost[of])}. Delete ${wayOn}`,
      );
}

export function unlistedRefusal(className: string, type: string): AppError {
  return new AppError(
    'TooManyRequests',
    `The class "${className}" limits this control plane's size, and its ${type} could not be listed to measure them, so nothing can be added to them. Try again once "kubectl get ${type} -A" works.`,
    { retryAfter: 2 },
  );
}

export function rateRefusal(className: string, limit: number, waitMs: number): AppError {
  const message = Number.isNaN(limit)
    ? `${unreadableLimit(className, LIMIT_ANNOTATIONS.maxRequestRate)}, so this control plane takes 1 request a second. Ask a platform admin to correct it.`
    : `The class "${className}" limits this control plane to ${plural(limit, 'request')} a second. Send fewer, or ask a platform admin for a higher limit or another class.`;
  return new AppError('TooManyRequests', message, { retryAfter: Math.min(5, Math.ceil(waitMs / 1000)) });
}
