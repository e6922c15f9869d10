import type { HopKind, Verdict } from './hop';

export const VERDICT_WORDS: Record<Verdict, string> = { ok: 'OK', broken: 'Broken', unknown: 'Unknown' };

export const HOP_TITLES: Record<HopKind, string> = {
  front: 'Planedeck',
  token: 'Your token',
  freeze: 'Freeze',
  credential: 'Credential',
  server: 'Shared server',
  field: 'Endpoint field',
  hostname: 'Hostname',
  gateway: 'Gateway',
  ingress: 'Ingress',
  route: 'Route',
  rewrite: 'Rewrite',
  grant: 'ReferenceGrant',
  tls: 'Backend TLS',
  service: 'Service',
  path: 'Cluster path',
  storage: 'etcd partition',
};
