import { isSameRef, type Ref } from '../../kube/object';
import type { Course } from '../course';
import { hop, type Hop, type Sight } from '../hop';
import type { Network } from '../network';
import { reachesSharedServer, type Carrier, type GatewayPassage, type IngressPassage } from '../passage';
import { grantHop, ingressTlsHop, policyHop, resolvedRefs, serviceHop } from './backend';
import { carrierHop, intruderHop, rewriteHop, unmatchedHop } from './carrier';
import { gatewayHop, hostnameHop, obstacleHop } from './entry';

export interface Transit {
  hops: Hop[];
  /** False where the request stops short, or goes on where the reader may not follow. */
  complete: boolean;
}

/** The hops from a URL's host to the Service behind it. */
export function transitOf(course: Course, network: Network, sight: Sight): Transit {
  const { passage, obstacle, intruders, request } = course;
  const hops = [hostnameHop(course, network)];
  const stop = (...last: Hop[]): Transit => ({ hops: [...hops, ...last], complete: false });
  const isPlatform = (namespace: string | undefined): boolean =>
    network.sharedServices().some((service) => service.namespace === namespace);

  if (passage.via === 'gateway') {
    const { gateway, carriers } = passage;
    const isNamed = carriers.some(({ object }) => sight(object.metadata.namespace));
    const isVisible = isNamed || sight(gateway.metadata.namespace) || isNamedByClass(gateway.metadata, network);
    hops.push(gatewayHop(passage, request.url, isVisible));
  }
  const winner = 'carriers' in passage ? passage.winner : undefined;
  const intruder = intruders.find((each) => each === winner) ?? intruders[0];
  if (obstacle) hops.push(obstacleHop(obstacle));
  if (intruder) return stop(intruderHop(intruder, intruder === winner, sight));
  if (obstacle) return stop();

  if (passage.via === 'service') return { hops: [...hops, serviceHop(passage.service, network)], complete: true };
  if (!('carriers' in passage)) return { hops, complete: true };
  if (!winner) return stop(unmatchedHop(passage, request, network));

  // Beside the shared API server a route may still be named after a tenant, so only an Ingress there is shown by name.
  const carried = carrierHop(winner, passage, (at) => sight(at) || (winner.kind === 'Ingress' && isPlatform(at)));
  if (carried.verdict === 'broken') return stop(carried);
  if (!sight(winner.object.metadata.namespace) && !reachesSharedServer(winner, network)) return stop(carried);
  const onward = [carried, rewriteHop(course), ...backendHops(winner, passage, network)];
  return { hops: [...hops, ...onward.filter((each) => each !== undefined)], complete: true };
}

function isNamedByClass(gateway: Ref, { fleet }: Network): boolean {
  return [...fleet.classes.values()].some(({ spec }) => spec.gateway && isSameRef(spec.gateway.parentRef, gateway));
}

function backendHops(winner: Carrier, passage: GatewayPassage | IngressPassage, network: Network): Hop[] {
  const hops = winner.services.flatMap((service): (Hop | undefined)[] => {
    if (!service)
      return [hop('service', 'unknown', 'Not a Service', 'Requests also go to something that is not a Service.')];
    if (winner.kind === 'Ingress') return [ingressTlsHop(winner.object), serviceHop(service, network)];
    const tls = network.isSharedService(service) ? policyHop(service, network) : undefined;
    return [grantHop(winner.object, service, network), tls, serviceHop(service, network)];
  });
  const present = hops.filter((each) => each !== undefined);
  if (winner.kind !== 'HTTPRoute' || passage.via !== 'gateway') return present;

  const references = present.filter(({ kind }) => kind !== 'tls');
  const subject = references.find(({ verdict }) => verdict === 'broken') ?? references.at(-1);
  const status = resolvedRefs(winner.object, passage.gateway.metadata, network);
  return present.map((each) => (each === subject ? { ...each, ...status } : each));
}
