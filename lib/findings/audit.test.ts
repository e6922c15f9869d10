import fc from 'fast-check';
import { expect, test } from 'vitest';
import { destroy } from '@/test/support/fleet';
import {
  BACKEND,
  EDGE,
  gateway,
  gatewayClass,
  grant,
  ingress,
  listener,
  meta,
  prefix,
  route,
  rule,
  service,
  slice,
  tlsPolicy,
} from '@/test/routing/objects';
import { ago, NOW, URLS, World } from '@/test/routing/world';
import { NAME_LABEL } from '../kplane';
import { FULL_RIGHTS } from './query';

const one = fc.constantFrom;
const namespace = one('a', 'a-b');
const name = one('dev', 'b-dev', 'web');
const key = fc.tuple(namespace, name).map((parts) => parts.join('/'));
const hostname = one('dev.cp.test', 'web.cp.test', 'api.cp.test', '*.cp.test', undefined);
const path = one('/', '/apis', '/clusters', '/clusters/dev/control-plane', '/clusters/web');
const secretRef = one({ namespace: 'kplane-cp-a-dev' }, { namespace: 'kplane-cp-a-b-dev' }, undefined);
const backend = one(
  BACKEND,
  { name: 'x', port: 1 },
  { namespace: 'a', name: 'x', port: 1 },
  { kind: 'Widget', name: 'x' },
);
const namespaces = one(
  { from: 'All' },
  { from: 'Same' },
  { from: 'Selector', selector: { matchLabels: { edge: 'yes' } } },
);
const stores = ({ fleet, network, kubeconfigs }) => [
  ...[
    fleet.controlPlanes,
    fleet.endpoints,
    fleet.registrations,
    fleet.classes,
    fleet.namespaces,
    fleet.routes,
    fleet.claimRecords,
  ],
  ...[
    network.gateways,
    network.grants,
    network.tlsPolicies,
    network.ingresses,
    network.services,
    network.endpointSlices,
    kubeconfigs,
    fleet.exposureRecords,
  ],
];
const change = (inputs, apply) =>
  fc.tuple(...inputs).map((values) => Object.assign((world) => apply(world, ...values), { values }));
const pick = (store, index) => [...store.values()][index % store.size];

const CHANGES = [
  change([key, one('edge', 'starter')], (w, at, className) => w.create(at, className)),
  change([one({}, { 'planedeck.dev/max-objects': '10' }, { 'planedeck.dev/default': 'true' })], (w, annotations) =>
    w.fleet.classes.set({ metadata: { name: 'ruled', annotations }, spec: {} }),
  ),
  change(
    [key, one('dev', 'web', undefined), one(URLS.external, 'https://api.cp.test', 'https://dev.cp.test')],
    (w, at, clusterPath, externalEndpoint) => w.apply(at, { virtual: { clusterPath } }, { externalEndpoint }),
  ),
  change(
    [key, one('dev', 'web', 'own', undefined)],
    (w, at, clusterPath) =>
      w.fleet.classes.get({ name: 'edge' })?.spec.gateway && w.applyBehindGateway(at, { virtual: { clusterPath } }),
  ),
  change([fc.nat(), one('kplane-cp-a-dev', 'kplane-cp-a-b-dev')], (w, index, home) => {
    const plane = pick(w.fleet.controlPlanes, index);
    if (plane) w.fleet.controlPlanes.set({ ...plane, status: { kubeconfigSecretRef: { namespace: home, name: 'k' } } });
  }),
  change([fc.nat(), one('True', 'False'), one(1, undefined)], (w, index, status, observedGeneration) => {
    const plane = pick(w.fleet.controlPlanes, index);
    const conditions = [{ type: 'Ready', status, reason: 'ClassNotFound' }];
    if (plane) w.fleet.controlPlanes.set({ ...plane, status: { ...plane.status, conditions, observedGeneration } });
  }),
  change([one(-1000, 1000)], (w, offset) =>
    w.kubeconfigs.set({ metadata: meta('kplane-cp-a-dev/k'), expiresAt: NOW + offset }),
  ),
  change([namespace, one('r', 'dev-route'), hostname, path], (w, at, called, host, value) =>
    w.route(route(`${at}/${called}`, { hostnames: host && [host], rules: [rule({ matches: [prefix(value)] })] })),
  ),
  change([one('kplane-system', 'a'), hostname, path], (w, at, host, value) =>
    w.network.ingresses.set(w.stamp(ingress(`${at}/i`, { host, path: value }))),
  ),
  change([one('edge/public', 'a/own'), hostname, namespaces, one('True', 'False')], (w, at, host, from, status) =>
    w.network.gateways.set({
      ...gateway([listener({ hostname: host, allowedRoutes: { namespaces: from } })], at),
      status: { conditions: [{ type: 'Programmed', status }] },
    }),
  ),
  change([namespace], (w, at) => w.network.grants.set(grant(at))),
  change(
    [one('a', 'a-b', 'kplane-cp-a-dev', 'kplane-cp-a-b-dev'), one({}, { edge: 'yes' }, { [NAME_LABEL]: 'dev' })],
    (w, at, labels) => w.namespace(at, labels),
  ),
  change([one('{{.Name}}.cp.test', 'api.cp.test')], (w, hostnameTemplate) =>
    w.fleet.classes.set(gatewayClass('edge', { hostnameTemplate })),
  ),
  change([namespace, name, name, secretRef, secretRef], (w, at, target, other, written, resolved) =>
    w.fleet.registrations.set({
      metadata: meta(`${at}/r`),
      spec: {
        controlPlaneRef: { name: target },
        endpointRef: { name: `${other}-endpoint` },
        kubeconfigSecretRef: written,
      },
      status: { resolvedKubeconfigSecretRef: resolved },
    }),
  ),
  change([one('dev', 'web', 'own')], (w, clusterPath) => destroy(w.fleet, clusterPath)),
  change([one('dev', 'web', 'root'), one(undefined, ago(0))], (w, at, rotatedAt) => w.expose(at, { rotatedAt })),
  change([fc.boolean()], (w, ready) => w.network.endpointSlices.set(slice(ready))),
  change([one(443, 6443)], (w, port) => w.network.services.set(service(undefined, port))),
  change([namespace, one(1, 2)], (w, at, port) => w.network.services.set(service(`${at}/x`, port))),
  change([fc.nat(), backend], (w, index, backendRef) => {
    const found = pick(w.fleet.routes, index);
    const rules = found?.spec.rules.map((each) => ({ ...each, backendRefs: [backendRef] }));
    if (found) w.fleet.routes.set({ ...found, spec: { ...found.spec, rules } });
  }),
  change([], (w) => w.network.tlsPolicies.set(tlsPolicy())),
  change([one('kplane-cp-', 'cp-')], (w, text) => w.fleet.setPrefix(text)),
];
const removal = change([fc.nat(14), fc.nat()], (w, which, index) => {
  const store = stores(w)[which];
  if (store.size > 0) store.delete(pick(store, index).metadata);
});

function stateOf(world, audit) {
  const findings = world.findings(FULL_RIGHTS, audit);
  return {
    findings,
    leaks: ['dev', 'web', 'own'].map((path) => audit.leaksAt(path)),
    ways: Object.fromEntries(audit.routingRows.keys().map((way) => [way, audit.routingRows.sorted(way)])),
  };
}

test('after any changes, a running audit equals a fresh one', () => {
  const step = fc.tuple(fc.oneof({ arbitrary: removal, weight: 5 }, ...CHANGES), fc.boolean());
  fc.assert(
    fc.property(fc.array(step, { minLength: 15, maxLength: 40 }), (steps) => {
      const world = new World();
      const running = world.audit();
      for (const [apply, looks] of steps) {
        apply(world);
        if (looks) expect(stateOf(world, running)).toEqual(stateOf(world, world.audit()));
      }
    }),
    { seed: 4, numRuns: 300 },
  );
}, 120_000);

test("a label that admits another namespace's route is followed to the control plane that it robs", () => {
  const world = new World();
  const allowedRoutes = { namespaces: { from: 'Selector', selector: { matchLabels: { edge: 'yes' } } } };
  world.network.gateways.set(gateway([listener({ allowedRoutes })]));
  world.apply('a/dev', {}, { externalEndpoint: 'https://api.cp.test' });
  world.route(route('b/r', { hostnames: ['api.cp.test'], rules: [rule({ backendRefs: [{ name: 'x', port: 1 }] })] }));
  const audit = world.audit();
  const worst = () => world.findings(FULL_RIGHTS, audit)[0].code;
  expect(worst()).toBe('RouteNotAttached');
  world.namespace('b', { edge: 'yes' });
  expect(worst()).toBe('HostnameShared');
});

test.each([
  ['a new control plane', (w) => w.create('new/dev'), 6],
  [
    "a control plane's status",
    (w) => w.fleet.controlPlanes.set({ ...w.fleet.controlPlanes.get(meta('team-7/routed')), status: {} }),
    0,
  ],
  ['a collision', (w) => w.apply('new/x', { virtual: { clusterPath: 'shared-7' } }), 5],
  [
    'a route for one path on a shared hostname',
    (w) =>
      w.route(
        route('new/r', { hostnames: ['api.cp.test'], rules: [rule({ matches: [prefix('/clusters/shared-7')] })] }),
      ),
    1,
  ],
  ["one namespace's grant", (w) => w.network.grants.set(grant('team-7')), 2],
  [
    "the Gateway's count of routes",
    (w) =>
      w.network.gateways.set({
        ...w.network.gateways.get(EDGE),
        status: { listeners: [{ name: 'https', attachedRoutes: 9 }] },
      }),
    0,
  ],
  [
    'a new pod of the shared API server',
    (w) => w.network.endpointSlices.set({ ...slice(), endpoints: [{ addresses: ['192.0.2.11'] }] }),
    0,
  ],
  ["the operator's heartbeat", (w) => w.renewLease(1), 0],
])('%s costs the same in a fleet of any size', (_, apply, most) => {
  const world = new World();
  for (let i = 0; i < 100; i++) {
    world.create(`team-${i}/routed`);
    world.apply(`team-${i}/shared-${i}`, {}, { externalEndpoint: 'https://api.cp.test' });
  }
  const audit = world.audit();
  expect(audit.work(NOW)).toBeGreaterThan(200);
  apply(world);
  expect(audit.work(NOW)).toBeLessThanOrEqual(most);
});

test('a finding appears when its time comes, though nothing changes', () => {
  const world = new World();
  world.apply('a/dev', {}, {}, { metadata: { deletionTimestamp: ago(290), finalizers: ['example.com/hold'] } });
  const changed = [];
  const audit = world.audit((ref) => changed.push(ref));
  const isStuck = (now) => world.findings(FULL_RIGHTS, audit, now).some(({ code }) => code === 'StuckDeleting');
  expect([isStuck(NOW), isStuck(NOW + 9_000), isStuck(NOW + 10_000)]).toEqual([false, false, true]);
  expect(changed).toEqual([meta('a/dev'), meta('a/dev')]);
});

test('work that is cut short is taken up again', () => {
  const world = new World();
  for (let i = 0; i < 10; i++) world.apply(`team-${i}/dev`);
  const audit = world.audit();
  while (audit.work(NOW, 3) === 3);
  expect(stateOf(world, audit)).toEqual(stateOf(world, world.audit()));
});
