import { pathOf } from '@/lib/schemas/control-plane';
import type { Manager } from '../cluster/manager';
import type { Meter } from '../meter/meter';
import { RateLimit } from './rate-limit';
import { Rooms } from './rooms';
import { SizeLimit } from './size-limit';

/** The proxy's policies for a class's limits. It also gives the audit each control plane's size. */
export function limitPolicies(manager: Manager, meter: Meter): { rate: RateLimit; size: SizeLimit } {
  const { fleet } = manager;
  fleet.sizeOf = (controlPlane) => meter.of(controlPlane.metadata, pathOf(controlPlane));
  meter.changes.add(({ metadata }) => fleet.sizeChanges.emit(metadata));
  const rooms = new Rooms(manager, (path) => {
    const measured = fleet.usersOfPath(path).flatMap(({ metadata }) => meter.of(metadata, path) ?? []);
    return measured[0] && Date.parse(measured[0].measuredAt);
  });
  return { rate: new RateLimit(manager, rooms), size: new SizeLimit(manager, rooms, meter) };
}
