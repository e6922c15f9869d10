import type { ServiceRef } from '../gateway/backends';

export function portOf({ port, protocol }: URL): number {
  return Number(port) || (protocol === 'https:' ? 443 : 80);
}

/** Only these two endings are certain to stay in the cluster: `name.namespace.svc.example.com` is anyone's. */
export function serviceNamedBy(url: URL | undefined): ServiceRef | undefined {
  const [, name, namespace] = /^([^.]+)\.([^.]+)\.svc(?:\.cluster\.local\.?)?$/.exec(url?.hostname ?? '') ?? [];
  return url && name && namespace ? { namespace, name, port: portOf(url) } : undefined;
}
