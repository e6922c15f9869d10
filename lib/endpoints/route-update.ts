import { dropImpersonation } from '../gateway/impersonation';
import { routeFault } from '../gateway/schemas';
import { reportedOnRoute, saysNo } from '../gateway/status';
import {
  allowLongRequests,
  leaveTimeoutToGateway,
  timeoutSupportOf,
  withTimeouts,
  type GatewayInstallation,
} from '../gateway/timeouts';
import type { HttpRoute } from '../gateway/kinds';
import { contains, type Ref } from '../kube/object';

/**
 * What a managed route should be, given the one that is there. An admin's timeouts stay, unless the route changes to
 * a gateway that may refuse them.
 */
export function wantedRoute(
  built: HttpRoute,
  current: HttpRoute | undefined,
  gateway: Ref,
  installation: GatewayInstallation,
): HttpRoute {
  if (!current || routeFault(current)) return allowLongRequests(built, installation);
  const support = timeoutSupportOf(gateway, installation);
  if (support !== 'supported' && !contains(current.spec.parentRefs, built.spec.parentRefs)) return built;

  // A patch replaces the whole list of rules, so an intact route keeps whatever else was added to them.
  const { spec } = dropImpersonation(current);
  const kept = contains(spec, built.spec)
    ? { ...built, spec }
    : withTimeouts(built, (_, index) => current.spec.rules?.[index]?.timeouts);
  if (support === 'supported') return allowLongRequests(kept, installation);

  const accepted = reportedOnRoute(current, gateway, 'Accepted');
  const isRefused = saysNo(accepted) && accepted?.reason === 'UnsupportedValue';
  return support === 'unsupported' || isRefused ? leaveTimeoutToGateway(kept) : kept;
}

/** Whether `current` has timeouts to lose, which a search for the fields that it lacks would not show. */
export function hasSurplusTimeouts(current: HttpRoute | undefined, wanted: HttpRoute): boolean {
  const rules = !current || routeFault(current) ? [] : (current.spec.rules ?? []);
  return rules.some(({ timeouts }, index) => timeouts && !wanted.spec.rules?.[index]?.timeouts);
}
