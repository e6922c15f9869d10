import type { Fleet } from '../fleet/fleet';
import type { ClassLimits } from './words';
import { usageLimitsOf } from '../schemas/class-limits';
import type { ControlPlane, ControlPlaneClass } from '../schemas/kplane';

const NONE: ClassLimits = { className: '' };
const parsed = new WeakMap<ControlPlaneClass, ClassLimits>();

/** Every proxied request asks, so each version of a class is parsed once. */
export function limitsOn(fleet: Fleet, controlPlane: ControlPlane): ClassLimits {
  const itsClass = fleet.classOf(controlPlane);
  const className = controlPlane.spec.classRef?.name;
  if (!itsClass) return className ? { className, isMissing: true, maxBytes: NaN, maxObjects: NaN } : NONE;
  if (!parsed.has(itsClass)) parsed.set(itsClass, { ...usageLimitsOf(itsClass), className: itsClass.metadata.name });
  return parsed.get(itsClass) ?? NONE;
}
