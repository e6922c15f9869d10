import type { Fleet } from '@/lib/fleet/fleet';
import { usageLimitsOf, type UsageLimits } from '@/lib/schemas/class-limits';
import type { ControlPlane, ControlPlaneClass } from '@/lib/schemas/kplane';

export type ClassLimits = UsageLimits & { className: string };

const NONE: ClassLimits = { className: '' };
const parsed = new WeakMap<ControlPlaneClass, ClassLimits>();

/** Every proxied request asks, so each version of a class is parsed once. */
export function limitsOn(fleet: Fleet, controlPlane: ControlPlane): ClassLimits {
  const itsClass = fleet.classOf(controlPlane);
  if (!itsClass) return NONE;
  if (!parsed.has(itsClass)) parsed.set(itsClass, { ...usageLimitsOf(itsClass), className: itsClass.metadata.name });
  return parsed.get(itsClass) ?? NONE;
}
