/* What keeping findings current costs, beside working them all out again. No cluster is involved. */
import { claimRecord } from '@/lib/claims/claim';
import { pathOf } from '@/lib/schemas/control-plane';
import { draftControlPlane } from '@/lib/control-planes/draft';
import { buildEndpoint, buildRoute, grantsFor } from '@/lib/endpoints/managed';
import { Audit } from '@/lib/findings/audit';
import { FULL_RIGHTS, queryFindings } from '@/lib/findings/query';
import { WritableFleet } from '@/lib/fleet/fleet';
import { DEFAULT_SHARED_API_URL } from '@/lib/kplane';
import { Store } from '@/lib/kube/store';
import { explainUrl } from '@/lib/routing/explain';
import { Network } from '@/lib/routing/network';
import { summarize } from '@/lib/routing/overview';
import type { ControlPlane } from '@/lib/schemas/kplane';

const SIZE = Number(process.argv[2] ?? 10_000);
const SAMPLES = 101;
const NOW = Date.now();

const fleet = new WritableFleet('namespaced');
const sharedUrls = { internal: DEFAULT_SHARED_API_URL, external: 'https://127.0.0.1:8443' };
const network = new Network(fleet, { sharedUrls, allowedOrigins: [] });
const gateway = { parentRef: { namespace: 'edge', name: 'public' }, hostnameTemplate: '{{.Name}}.example.com' };
const listener = { name: 'https', protocol: 'HTTPS', port: 443, allowedRoutes: { namespaces: { from: 'All' } } };
fleet.classes.set({ metadata: { name: 'edge' }, spec: { gateway } });
network.gateways.set({ metadata: gateway.parentRef, spec: { gatewayClassName: 'edge', listeners: [listener] } });

/** Ten to a namespace, each with a route. Every tenth namespace lacks its grant, so there are findings to list. */
function add(index: number): ControlPlane {
  const tenant = Math.floor(index / 10);
  const ref = { namespace: `team-${tenant}`, name: `plane-${index}` };
  if (index % 10 === 0) fleet.namespaces.set({ metadata: { name: ref.namespace, uid: ref.namespace } });
  const { object } = draftControlPlane({ ...ref, className: 'edge' }, fleet);
  const path = pathOf(object);
  const exposure = { gateway, hostname: `${path}.example.com` };
  const route = buildRoute(object, exposure);
  fleet.claimRecords.set(claimRecord({ path, holder: fleet.claims.holderFor(ref), seen: true, claimedAt: '' }));
  fleet.controlPlanes.set(object);
  fleet.endpoints.set(buildEndpoint(object, exposure));
  fleet.routes.set(route);
  if (index % 10 === 0 && tenant % 10 > 0) for (const grant of grantsFor(route)) network.grants.set(grant);
  return object;
}

function report(label: string, samples: number, step: (sample: number) => unknown): void {
  const times = Array.from({ length: samples }, (_, sample) => {
    const started = process.cpuUsage();
    step(sample);
    const { user, system } = process.cpuUsage(started);
    return (user + system) / 1000;
  });
  console.log(
    `${label.padEnd(48)}${times
      .sort((a, b) => a - b)
      [samples >> 1]?.toFixed(2)
      .padStart(10)} ms`,
  );
}

const planes = Array.from({ length: SIZE }, (_, index) => add(index));
const planeAt = (sample: number): ControlPlane => planes[(sample * 97) % SIZE] as ControlPlane;
const audit = new Audit({ network, kubeconfigs: new Store(), unguardedMembers: () => 0 });

console.log(`${SIZE} control planes; processor time, medians`);
report('Baseline: every finding from scratch', 1, () => audit.work(NOW));
report('An edit to a control plane', SAMPLES, (sample) => {
  fleet.controlPlanes.set({ ...planeAt(sample), metadata: { ...planeAt(sample).metadata, generation: sample } });
  audit.work(NOW);
});
report('A new control plane with its route', SAMPLES, (sample) => {
  add(SIZE + sample);
  audit.work(NOW);
});
report('One URL, hop by hop', SAMPLES, (sample) => explainUrl(planeAt(sample), 'external', network, () => true));
report('A page of findings', 11, () => queryFindings(audit, { limit: 50 }, FULL_RIGHTS, NOW));
report("The fleet's routing, grouped", 11, () => summarize(audit.routingRows, 'all'));
