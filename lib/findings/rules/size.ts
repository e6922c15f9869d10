import type { Fleet } from '../../fleet/fleet';
import { DIMENSIONS } from '../../limits/room';
import { describeAmount, unreadableLimit } from '../../limits/words';
import { LIMIT_ANNOTATIONS, usageLimitsOf, type UsageLimits } from '../../schemas/class-limits';
import type { ControlPlane } from '../../schemas/kplane';
import type { Observation } from '../finding';

const NEAR_SHARE = 0.8;
const LARGE = { bytes: 50 * 2 ** 20, objects: 20_000 };

/** By its last measurement. One that has not been measured gets no finding on its size. */
export function sizeObservations(controlPlane: ControlPlane, fleet: Fleet): Observation[] {
  if (controlPlane.metadata.deletionTimestamp) return [];
  const itsClass = fleet.classOf(controlPlane);
  const [limits, size] = [usageLimitsOf(itsClass), fleet.sizeOf(controlPlane)];
  const className = itsClass?.metadata.name ?? '';

  const unreadable = (Object.keys(limits) as (keyof UsageLimits)[])
    .filter((name) => Number.isNaN(limits[name]))
    .map((name): Observation => ({
      code: 'LimitUnreadable',
      message: `${unreadableLimit(className, LIMIT_ANNOTATIONS[name])}.`,
    }));
  const measured = DIMENSIONS.flatMap(([of, name]): Observation | [] => {
    const [limit, used] = [limits[name], size?.[of] ?? 0];
    const holds = (): string => `It holds ${describeAmount(of, used)}`;
    if (limit === undefined)
      return used >= LARGE[of]
        ? { code: 'LargeWithoutLimit', message: `${holds()}, and no class limits its ${of}.` }
        : [];
    if (!(used >= limit * NEAR_SHARE)) return [];
    const message = `${holds()}, and the class "${className}" allows ${describeAmount(of, limit)}.`;
    return { code: used >= limit ? 'LimitReached' : 'LimitNear', message };
  });
  const isReached = measured.some(({ code }) => code === 'LimitReached');
  return [...unreadable, ...measured.filter(({ code }) => !isReached || code !== 'LimitNear')];
}
