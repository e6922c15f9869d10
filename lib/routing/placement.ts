import { compareText } from '../kube/object';
import type { ControlPlane } from '../schemas/kplane';
import type { Course } from './course';
import { VERDICTS, type HopKind, type Verdict } from './hop';
import { explainUrl } from './journey';
import type { Network } from './network';

/** The way in that many control planes share. */
export interface Way {
  via: 'Gateway' | 'Ingress' | 'Direct' | 'Unrouted';
  /** The Gateway's or the Ingress's name, where a tenant may know it. */
  entry: string;
  hosts: string;
  backend: string;
}

/** Where one control plane's external URL sits in the fleet's routing. */
export interface Placement {
  namespace: string;
  name: string;
  url: string | null;
  verdict: Verdict;
  /** Why it is not ok. */
  reason?: string;
}

/** Worked out as the control plane's own tenant would see it, so that one copy can be shown to every reader. */
export function place(controlPlane: ControlPlane, course: Course | undefined, network: Network): [Way, Placement] {
  const { namespace = '', name } = controlPlane.metadata;
  const { url, verdict, hops } = explainUrl(controlPlane, 'external', network, (at) => at === namespace, course);
  const valueOf = (kind: HopKind): string => hops.find((hop) => hop.kind === kind)?.value ?? '';
  const via = VIA[course?.passage.via ?? 'nothing'];
  const way = {
    via,
    entry: valueOf(via === 'Gateway' ? 'gateway' : 'ingress'),
    hosts: course ? hostGroup(course, network) : '',
    backend: valueOf('service'),
  };
  const reason = verdict === 'ok' ? undefined : hops.find((hop) => hop.verdict === verdict)?.reason;
  return [way, { namespace, name, url, verdict, reason }];
}

const VIA = {
  gateway: 'Gateway',
  ingress: 'Ingress',
  service: 'Direct',
  configuration: 'Direct',
  nothing: 'Unrouted',
} as const;

/** Hosts that differ only in their first label are one group. */
function hostGroup({ request: { url }, passage }: Course, network: Network): string {
  const isOneHost = passage.via === 'service' || network.isConfigured(url) || /^[\d.]+$/.test(url.hostname);
  return isOneHost || url.hostname.split('.').length < 3 ? url.host : url.host.replace(/^[^.]+/, '*');
}

export function comparePlacements(a: Placement, b: Placement): number {
  return (
    VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict) ||
    compareText(a.namespace, b.namespace) ||
    compareText(a.name, b.name)
  );
}

export function wayId({ via, entry, hosts, backend }: Way): string {
  return JSON.stringify([via, entry, hosts, backend]);
}

export function wayOf(id: string): Way {
  const [via, entry, hosts, backend] = JSON.parse(id) as [Way['via'], string, string, string];
  return { via, entry, hosts, backend };
}
