import { isService } from '../../gateway/backends';
import { reportedOnRoute } from '../../gateway/status';
import { isSameRef, type Ref } from '../../kube/object';
import { reachesSharedServer, type GatewayEntry, type IngressEntry, type PathRule } from '../entry-point';
import { hop, type CanSee, type Hop } from '../hop';
import type { Network } from '../network';
import type { Resolution } from '../resolution';
import { grantHop, ingressTlsHop, policyHop, resolvedRefs, serviceHop } from './backend';
import { gatewayHop, hostnameHop, obstacleHop } from './entry';
import { intruderHop, rewriteHop, ruleHop, unmatchedHop } from './rule';

export interface Transit {
  hops: Hop[];
  /** False where the request stops short, or goes on where the reader may not follow. */
  complete: boolean;
}

/** The hops from a URL's host to the Service behind it. */
export function transitOf(resolution: Resolution, network: Network, canSee: CanSee): Transit {
  const { entry, winner, obstacle, intruders, request } = resolution;
  const hops = [hostnameHop(resolution, network)];
  const stop = (...last: Hop[]): Transit => ({ hops: [...hops, ...last], complete: false });
  const isPlatform = (namespace: string | undefined): boolean =>
    network.sharedServices().some((service) => service.namespace === namespace);

  if (entry.via === 'gateway') {
    const { gateway, candidates } = entry;
    const isNamed = candidates.some(({ object }) => canSee(object.metadata.namespace));
    const isVisible = isNamed || canSee(gateway.metadata.namespace) || isNamedByClass(gateway.metadata, network);
    hops.push(gatewayHop(entry, request.url, isVisible));
  }
  const intruder = intruders.find((each) => each === winner) ?? intruders[0];
  if (obstacle) hops.push(obstacleHop(obstacle));
  if (intruder) return stop(intruderHop(intruder, intruder === winner, canSee));
  if (obstacle) return stop();

  if (entry.via === 'service') return { hops: [...hops, serviceHop(entry.service, network)], complete: true };
  if (!('candidates' in entry)) return { hops, complete: true };
  if (!winner) return stop(unmatchedHop(entry, request, network));

  // Beside the shared API server a route may still be named after a tenant, so only an Ingress there is shown by name.
  const carried = ruleHop(winner, entry, (at) => canSee(at) || (winner.kind === 'Ingress' && isPlatform(at)));
  if (carried.verdict === 'broken') return stop(carried);
  if (!canSee(winner.object.metadata.namespace) && !reachesSharedServer(winner, network)) return stop(carried);
  const onward = [carried, rewriteHop(resolution), ...backendHops(winner, entry, network)];
  return { hops: [...hops, ...onward.filter((each) => each !== undefined)], complete: true };
}

function isNamedByClass(gateway: Ref, { fleet }: Network): boolean {
  return [...fleet.classes.values()].some(({ spec }) => spec.gateway && isSameRef(spec.gateway.parentRef, gateway));
}

export function backendHops(winner: PathRule, entry: GatewayEntry | IngressEntry, network: Network): Hop[] {
  const hops = winner.services.flatMap((service): (Hop | undefined)[] => {
    if (!service) return [otherBackendHop(winner, entry)];
    if (winner.kind === 'Ingress') return [ingressTlsHop(winner.object), serviceHop(service, network)];
    const tls = network.isSharedService(service) ? policyHop(service, network) : undefined;
    return [
      grantHop(winner.object, service, network),
      tls,
      serviceHop(service, network, winner.object.metadata.namespace),
    ];
  });
  const present = hops.filter((each) => each !== undefined);
  if (winner.kind !== 'HTTPRoute' || entry.via !== 'gateway') return present;

  const references = present.filter(({ kind }) => kind !== 'tls');
  const subject = references.find(({ verdict }) => verdict === 'broken') ?? references.at(-1);
  const status = resolvedRefs(winner.object, entry.gateway.metadata, network);
  return present.map((each) => (each === subject ? { ...each, ...status } : each));
}

/** Service is the only kind that every controller knows, so another counts as invalid until the controller says not. */
function otherBackendHop(winner: PathRule, entry: GatewayEntry | IngressEntry): Hop {
  if (winner.kind === 'HTTPRoute' && entry.via === 'gateway') {
    const other = winner.rule.backendRefs?.find((backend) => backend.weight !== 0 && !isService(backend));
    if (other && reportedOnRoute(winner.object, entry.gateway.metadata, 'ResolvedRefs')?.status !== 'True') {
      const reason = `Its backend is a ${other.kind ?? other.group}, which the gateway has not reported as resolved (InvalidKind), so it answers 500.`;
      return hop('service', 'broken', 'Not a Service', reason, {
        fix: "Name the shared API server's Service in backendRefs.",
      });
    }
  }
  return hop('service', 'unknown', 'Not a Service', 'Requests also go to something that is not a Service.');
}
