import { z } from 'zod';
import { compareText } from '../kube/object';
import { namedObject } from '../named-object';
import type { ControlPlane } from '../schemas/kplane';
import { explainUrl } from './explain';
import { VERDICTS, type HopKind } from './hop';
import type { Network } from './network';
import type { Resolution } from './resolution';

/** The entry point, hosts and backend that many control planes share. The API calls it a `way`. */
export const routeGroupSchema = namedObject('RouteGroup', {
  via: z.enum(['Gateway', 'Ingress', 'Direct', 'Unrouted']),
  /** The Gateway's or the Ingress's name, where a tenant may know it. */
  entry: z.string(),
  hosts: z.string(),
  backend: z.string(),
});
export type RouteGroup = z.infer<typeof routeGroupSchema>;

/** Where one control plane's external URL sits in the fleet's routing. */
export const routingRowSchema = namedObject('RoutingRow', {
  namespace: z.string(),
  name: z.string(),
  url: z.string().nullable(),
  verdict: z.enum(VERDICTS),
  /** Why it is not ok. */
  reason: z.string().optional(),
});
export type RoutingRow = z.infer<typeof routingRowSchema>;

/** Worked out as the control plane's own tenant would see it, so that one copy can be shown to every reader. */
export function routingRowOf(
  controlPlane: ControlPlane,
  resolution: Resolution | undefined,
  network: Network,
): [RouteGroup, RoutingRow] {
  const { namespace = '', name } = controlPlane.metadata;
  const { url, verdict, hops } = explainUrl(controlPlane, 'external', network, (at) => at === namespace, resolution);
  const valueOf = (kind: HopKind): string => hops.find((hop) => hop.kind === kind)?.value ?? '';
  const via = VIA[resolution?.entry.via ?? 'nothing'];
  const group = {
    via,
    entry: valueOf(via === 'Gateway' ? 'gateway' : 'ingress'),
    hosts: resolution ? hostGroup(resolution, network) : '',
    backend: valueOf('service'),
  };
  const reason = verdict === 'ok' ? undefined : hops.find((hop) => hop.verdict === verdict)?.reason;
  return [group, { namespace, name, url, verdict, reason }];
}

const VIA = {
  gateway: 'Gateway',
  ingress: 'Ingress',
  service: 'Direct',
  configuration: 'Direct',
  nothing: 'Unrouted',
} as const;

/** Hosts that differ only in their first label are one group. */
function hostGroup({ request: { url }, entry }: Resolution, network: Network): string {
  const isOneHost = entry.via === 'service' || network.isConfigured(url) || /^[\d.]+$/.test(url.hostname);
  return isOneHost || url.hostname.split('.').length < 3 ? url.host : url.host.replace(/^[^.]+/, '*');
}

export function compareRoutingRows(a: RoutingRow, b: RoutingRow): number {
  return (
    VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name)
  );
}

export function routeGroupId({ via, entry, hosts, backend }: RouteGroup): string {
  return JSON.stringify([via, entry, hosts, backend]);
}

export function routeGroupOf(id: string): RouteGroup {
  const [via, entry, hosts, backend] = JSON.parse(id) as [RouteGroup['via'], string, string, string];
  return { via, entry, hosts, backend };
}
