import { isLoopback, labelFault } from '../kube/dns';
import { keyOf, type Ref } from '../kube/object';

/**
 * The name of a context that goes through the proxy at `origin`. The host tells Planedecks apart, except on loopback,
 * where one forwarded port may lead to each in turn. There the name of the cluster follows, if it has one.
 */
export function proxyContextName(controlPlane: Ref, origin: string, cluster?: string): string {
  const { host, hostname } = new URL(origin);
  // The client passes on what a server calls itself.
  const isNamed = cluster && isLoopback(hostname) && !labelFault(cluster);
  return `${keyOf(controlPlane)}@${host}${isNamed ? `/${cluster}` : ''}`;
}
