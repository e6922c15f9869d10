import { z } from 'zod';
import { isSameRef, type Ref } from '../kube/object';
import { memoize } from '../memoize';
import { namedObject } from '../named-object';
import { gatewayRefOf } from './references';
import type { BackendTlsPolicy, Gateway, GatewayObject, HttpRoute } from './kinds';
import { controllerStatus } from './schemas';

/** A condition as the gateway controller wrote it. Its message is left out, since it may name anyone's objects. */
export const reportedSchema = namedObject('Reported', {
  type: z.string(),
  status: z.string(),
  reason: z.string().optional(),
  /** It describes an earlier generation of the object. */
  outdated: z.boolean(),
});
export type Reported = z.infer<typeof reportedSchema>;

type Status = z.infer<typeof controllerStatus>;

const statusOf = memoize(({ status }: GatewayObject): Status => controllerStatus.safeParse(status).data ?? {});

/** Where the type occurs more than once, one that is True wins, as one accepting parent is enough. */
function report(
  { metadata }: GatewayObject,
  type: string,
  conditions: Status['conditions'] = [],
): Reported | undefined {
  const found = conditions.filter((condition) => condition.type === type);
  const condition = found.find(({ status }) => status === 'True') ?? found[0];
  if (!condition) return undefined;
  const { status, reason, observedGeneration = Infinity } = condition;
  return { type, status, reason, outdated: observedGeneration < (metadata.generation ?? 0) };
}

export function reportedOnGateway(gateway: Gateway): Reported | undefined {
  return report(gateway, 'Programmed', statusOf(gateway).conditions);
}

export function reportedOnListener(gateway: Gateway, listener: string): Reported | undefined {
  return report(gateway, 'Programmed', statusOf(gateway).listeners?.find(({ name }) => name === listener)?.conditions);
}

export function reportedOnRoute(
  route: HttpRoute,
  gateway: Ref,
  type: 'Accepted' | 'ResolvedRefs',
): Reported | undefined {
  const parents = (statusOf(route).parents ?? []).filter(({ parentRef }) => {
    const ref = gatewayRefOf(route, parentRef);
    return ref && isSameRef(ref, gateway);
  });
  const conditions = parents.flatMap((parent) => parent.conditions ?? []);
  return report(route, type, conditions);
}

/** Whether the controller of any parent says that it is serving the route. */
export function isReportedServing(route: HttpRoute): boolean {
  return (statusOf(route).parents ?? []).some(({ conditions }) =>
    ['Accepted', 'ResolvedRefs'].every((type) => report(route, type, conditions)?.status === 'True'),
  );
}

export function reportedOnPolicy(policy: BackendTlsPolicy): Reported | undefined {
  const conditions = statusOf(policy).ancestors?.flatMap((ancestor) => ancestor.conditions ?? []);
  return report(policy, 'Accepted', conditions);
}

export function saysNo(reported: Reported | undefined): boolean {
  return reported?.status === 'False' && !reported.outdated;
}

export function contradicts(reported: Reported | undefined, expected: boolean): boolean {
  return reported !== undefined && !reported.outdated && reported.status === (expected ? 'False' : 'True');
}
