import { GATEWAYS, HTTP_ROUTES } from '../../gateway/kinds';
import { contradicts, reportedOnGateway, reportedOnListener, reportedOnRoute, saysNo } from '../../gateway/status';
import { keyOf } from '../../kube/object';
import { gatewayCause } from '../causes';
import { fitOf, namesHost, type GatewayEntry } from '../entry-point';
import { hop, objectRef, type Hop } from '../hop';
import { INGRESSES } from '../kinds';
import type { Network } from '../network';
import { describeObstacle } from '../obstacles';
import type { Obstacle, Resolution } from '../resolution';

/* How a request gets into the cluster. */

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
