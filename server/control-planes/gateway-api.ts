import type { Fleet } from '@/lib/fleet/fleet';
import { problem, type Problem } from '@/lib/guards/problem';
import type { Runtime } from '../runtime';

/** Not among the guards, since it is about what this process can do and not about the objects. */
export function gatewayApiProblems({ cache }: Runtime, fleet: Fleet, className: string | null | undefined): Problem[] {
  if (!className || !fleet.classes.get({ name: className })?.spec.gateway || cache.hasGatewayApi) return [];
  const message = `The class "${className}" uses a gateway, but Gateway API is not installed, or Planedeck may not use it.`;
  return [problem('Invalid', 'className', message)];
}
