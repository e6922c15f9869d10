import { keyOf } from '../kube/object';
import type { Obstacle } from './resolution';

export interface Advice {
  reason: string;
  fix: string;
}

/** Names only the control plane's own route and the Gateway that this route or its class names. */
export function describeObstacle(obstacle: Obstacle): Advice {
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
