import { GATEWAYS, HTTP_ROUTES } from '../../gateway/kinds';
import { hasFilter, isDecidable, ruleFault } from '../../gateway/matching';
import { contradicts, reportedOnGateway, reportedOnListener, reportedOnRoute, saysNo } from '../../gateway/status';
import { keyOf } from '../../kube/object';
import { gatewayCause } from '../causes';
import { fitOf, namesHost, type GatewayEntry, type IngressEntry, type PathRule } from '../entry-point';
import { hop, objectRef, type CanSee, type Hop, type HopKind } from '../hop';
import { INGRESSES } from '../kinds';
import type { Network } from '../network';
import type { Obstacle, Resolution } from '../resolution';

/* How a request gets into the cluster, which route or Ingress takes it, and what that does to its path. */

export function hostnameHop({ request: { url }, entry, obstacle }: Resolution, network: Network): Hop {
  const known = (reason: string): Hop => hop('hostname', 'ok', url.host, reason);
  const unknown = (reason: string, fix?: string): Hop => hop('hostname', 'unknown', url.host, reason, { fix });

  if (entry.via === 'service') return known("It is a Service's name inside the management cluster.");
  if (network.isConfigured(url)) return known("Planedeck's configuration gives it as the shared API server's address.");
  if (obstacle) return known('It is the hostname that this control plane was given.');
  if (entry.via === 'configuration' || entry.via === 'nothing') {
    const unread = [GATEWAYS, HTTP_ROUTES, INGRESSES].find((kind) => network.availabilityOf(kind) === 'unreadable');
    return unread
      ? unknown(`Planedeck cannot read ${unread.plural}, so what serves this host is not known.`)
      : unknown(
          'No Gateway, Ingress or Service in this cluster serves this host.',
          'If something outside the cluster serves it, name it with --external-api-url. Otherwise correct the URL.',
        );
  }
  if (entry.via === 'gateway' && entry.contested) {
    return unknown('More than one Gateway or Ingress serves this host, and DNS decides between them.');
  }
  return namesHost(entry)
    ? known(`${entry.via === 'gateway' ? 'A Gateway' : 'An Ingress'} serves this host. DNS was not asked.`)
    : unknown('Only a rule for every host matches. Whether this name leads to the cluster is up to DNS.');
}

export function gatewayHop({ gateway, listener }: GatewayEntry, url: URL, isVisible: boolean): Hop {
  const value = isVisible ? keyOf(gateway.metadata) : '';
  const named = isVisible ? { object: objectRef(GATEWAYS, gateway), part: `listener ${listener.name}` } : {};
  const subject = isVisible ? `The listener "${listener.name}"` : 'Its listener';
  const reported = reportedOnGateway(gateway);
  if (saysNo(reported)) {
    const cause = isVisible ? gatewayCause(gateway.metadata) : undefined;
    return hop('gateway', 'broken', value, 'The Gateway is not programmed.', { ...named, reported, cause });
  }
  const ofListener = reportedOnListener(gateway, listener.name);
  if (saysNo(ofListener)) {
    const fix = "Read the listener's conditions in the Gateway's status. A missing certificate is the usual cause.";
    return hop('gateway', 'broken', value, `${subject} is not programmed.`, { ...named, reported: ofListener, fix });
  }
  const takes = `${subject} takes ${listener.protocol} on port ${listener.port}`;
  if (fitOf(listener, url) === 2) return hop('gateway', 'ok', value, `${takes}.`, { ...named, reported });
  return hop('gateway', 'unknown', value, `${takes}, which is not what the URL asks for.`, {
    ...named,
    reported,
    fix: 'Unless a load balancer in front maps one to the other, add a listener that matches the URL.',
  });
}

export function obstacleHop(obstacle: Obstacle): Hop {
  const { reason, fix } = describeObstacle(obstacle);
  if (!('route' in obstacle)) return hop('route', 'broken', 'No route', reason, { fix });
  const { route } = obstacle;
  const reported = 'gateway' in obstacle ? reportedOnRoute(route, obstacle.gateway, 'Accepted') : undefined;
  return hop('route', 'broken', keyOf(route.metadata), reason, {
    fix,
    object: objectRef(HTTP_ROUTES, route),
    reported,
    disagrees: contradicts(reported, false),
  });
}

/** Names only the control plane's own route and the Gateway that this route or its class names. */
export function describeObstacle(obstacle: Obstacle): { reason: string; fix: string } {
  const route = 'route' in obstacle ? `The route "${obstacle.route.metadata.name}"` : '';
  const gateway = 'gateway' in obstacle ? `the Gateway ${keyOf(obstacle.gateway)}` : '';
  switch (obstacle.problem) {
    case 'NoGatewayApi':
      return {
        reason: 'Its class has a gateway, and this cluster has no Gateway API.',
        fix: 'Install the Gateway API and a gateway controller, or use a class without a gateway.',
      };
    case 'RouteMissing':
      return {
        reason: `It has no route on ${gateway} for its hostname.`,
        fix: "Recreate the route. kplane's operator makes it only once.",
      };
    case 'RouteMalformed':
      return { reason: `${route} is malformed: ${obstacle.fault}.`, fix: 'Correct that field.' };
    case 'NoParent':
      return { reason: `${route} names no Gateway.`, fix: 'Add the Gateway to spec.parentRefs.' };
    case 'GatewayNotFound':
      return {
        reason: `${route} names ${gateway}, which does not exist.`,
        fix: 'Create that Gateway, or correct spec.parentRefs.',
      };
    case 'GatewayMalformed':
      return { reason: `${route} names ${gateway}, which is malformed.`, fix: "Correct the Gateway's listeners." };
    case 'NoMatchingParent':
      return {
        reason: `${route} asks for a listener that ${gateway} does not have (NoMatchingParent).`,
        fix: 'Correct sectionName or port in spec.parentRefs.',
      };
    case 'NotAllowedByListeners':
      return {
        reason: `${route} is not admitted by any listener of ${gateway} (NotAllowedByListeners).`,
        fix: "Widen the listener's allowedRoutes, or label the route's namespace to match its selector.",
      };
    case 'NoMatchingListenerHostname':
      return {
        reason: `${route} has no hostname that ${gateway} listens for (NoMatchingListenerHostname).`,
        fix: "Add a listener for the hostname, or change the class's hostnameTemplate. kplane's operator makes a route only once, so put the new hostname in its route and Endpoint too.",
      };
    case 'OtherListener':
      return {
        reason: `${route} is attached, but not to the listener that receives this URL.`,
        fix: 'Attach it to the most specific listener for this hostname, protocol and port.',
      };
  }
}

const hopKindOf = ({ kind }: PathRule): HopKind => (kind === 'Ingress' ? 'ingress' : 'route');

function identify(candidate: PathRule, canSee: CanSee): Pick<Hop, 'value' | 'object'> {
  const { metadata } = candidate.object;
  return canSee(metadata.namespace)
    ? { value: keyOf(metadata), object: objectRef(candidate, candidate.object) }
    : { value: '' };
}

export function intruderHop(intruder: PathRule, isWinner: boolean, canSee: CanSee): Hop {
  const noun = intruder.kind === 'Ingress' ? 'Ingress' : 'route';
  const share = isWinner ? "this URL's traffic" : "some of this URL's requests";
  return {
    kind: hopKindOf(intruder),
    verdict: 'broken',
    ...identify(intruder, canSee),
    reason: `Another ${noun} has precedence and takes ${share}, credentials included. No status shows this: a route that loses stays Accepted.`,
    fix: 'A platform admin has to give one of the two another hostname.',
  };
}

export function unmatchedHop(
  { ahead }: GatewayEntry | IngressEntry,
  { url }: Resolution['request'],
  network: Network,
): Hop {
  if (network.availabilityOf(HTTP_ROUTES) === 'unreadable') {
    return hop('route', 'unknown', 'Not readable', 'Planedeck cannot read HTTPRoutes.');
  }
  return ahead.some(({ path }) => !isDecidable(path))
    ? hop(
        'route',
        'unknown',
        'No certain match',
        'Only a regular expression could match, and controllers differ on those.',
      )
    : hop('route', 'broken', 'No route', `No rule matches ${url.pathname}, so the gateway answers 404.`, {
        fix: 'Attach a route for this hostname with a PathPrefix that covers the path.',
      });
}

export function ruleHop(winner: PathRule, entry: GatewayEntry | IngressEntry, canSee: CanSee): Hop {
  const reported =
    winner.kind === 'HTTPRoute' && entry.via === 'gateway'
      ? reportedOnRoute(winner.object, entry.gateway.metadata, 'Accepted')
      : undefined;
  const part = winner.kind === 'HTTPRoute' ? `rule ${winner.ruleIndex + 1}` : undefined;
  const common = { kind: hopKindOf(winner), ...identify(winner, canSee), part, reported };
  const rule = winner.kind === 'HTTPRoute' ? `Rule ${winner.ruleIndex + 1}` : 'Its rule';

  const fault = winner.kind === 'HTTPRoute' ? deliveryFault(winner) : undefined;
  if (fault) return { ...common, verdict: 'broken', reason: `${rule} ${fault}.`, fix: 'Correct the rule.' };

  const isTied = entry.via === 'gateway' && entry.tied.length > 0;
  const tie = isTied ? ' So does a newer route, which a gateway that ignores age, as Traefik does, may prefer.' : '';
  const matched = `${rule} matches ${winner.path.type} ${winner.path.value}.${tie}`;
  const disagrees = contradicts(reported, true);
  const doubt = doubtAbout(winner, entry);
  return { ...common, disagrees, verdict: doubt ? 'unknown' : 'ok', reason: doubt ? `${matched} ${doubt}` : matched };
}

function deliveryFault({ rule, services }: PathRule & { kind: 'HTTPRoute' }): string | undefined {
  if (hasFilter(rule, 'RequestRedirect')) return ruleFault(rule) ?? 'answers with a redirect, and forwards nothing';
  return ruleFault(rule) ?? (services.length === 0 ? 'has no backend, so the gateway answers 500' : undefined);
}

function doubtAbout(winner: PathRule, { ahead }: GatewayEntry | IngressEntry): string | undefined {
  if (ahead.some(({ path }) => !isDecidable(path))) return 'A regular expression may come first; controllers differ.';
  if (winner.kind === 'HTTPRoute' && hasFilter(winner.rule, 'RequestMirror')) return 'It also mirrors every request.';
  return undefined;
}

/** Undefined where the path goes through unchanged. */
export function rewriteHop({ request: { url }, arrives }: Resolution): Hop | undefined {
  if (arrives === undefined) {
    return hop(
      'rewrite',
      'unknown',
      url.pathname,
      "A filter or annotation of the controller's own may change the path.",
    );
  }
  return arrives === url.pathname ? undefined : hop('rewrite', 'ok', arrives, `${url.pathname} is rewritten to this.`);
}
