import { describe, expect, test } from 'vitest';
import { gateway, grant, ingress, listener, route, service } from '@/test/routing/objects';
import { everywhere, NOW, only, URLS, World } from '@/test/routing/world';
import { checkRefusal } from '../endpoints/origins';
import { rowsInGroup, summarize } from './overview';
import { traceUrl } from './explain';

const admin = { canSee: everywhere, seesAll: true };
const tenant = { canSee: only('team'), seesAll: false };

function fleet() {
  const world = new World();
  world.applyBehindGateway('rival/shop', { virtual: { clusterPath: 'hidden' } });
  world.applyBehindGateway('rival/dev', { virtual: { clusterPath: 'hidden-too' } });
  world.applyBehindGateway('team/dev');
  world.applyBehindGateway('team/web');
  world.apply('team/cli');
  for (const namespace of ['rival', 'team']) world.network.grants.set(grant(namespace));
  return world;
}

describe('tracing', () => {
  test.each([
    ['https://web.cp.test', 'ok', ['team/web']],
    ['https://WEB.cp.test:443/apis/example.com/v1/clusters/one?watch=1', 'ok', ['team/web']],
    ['https://dev.cp.test/api', 'ok', ['rival/dev']],
    [`${URLS.external}/clusters/cli/control-plane/api`, 'ok', ['team/cli']],
    [`${URLS.internal}/clusters/hidden/control-plane`, 'ok', ['rival/shop']],
    ['https://web.cp.test/clusters/web/control-plane', 'broken', ['team/web']],
    ['https://nobody.cp.test', 'broken', []],
    [`${URLS.external}/clusters/nobody/control-plane`, 'broken', []],
    [`${URLS.external}/api`, 'broken', []],
    ['https://example.org', 'unknown', []],
    ['ftp://web.cp.test', 'broken', []],
  ])('%s is %s', (url, verdict, answering) => {
    const trace = traceUrl(url, fleet().network, admin);
    expect([trace.verdict, trace.controlPlanes.map(({ namespace, name }) => `${namespace}/${name}`)]).toEqual([
      verdict,
      answering,
    ]);
  });

  test.each([
    'https://shop.cp.test',
    'https://shop.test/clusters/cli/control-plane',
    `${URLS.external}/clusters/hidden/control-plane`,
    'https://web.cp.test/clusters/hidden/control-plane',
  ])("a tenant cannot tell from %s whether another's control plane exists", (url) => {
    const world = fleet();
    world.network.ingresses.set(
      ingress('rival/shop', {
        host: 'shop.test',
        path: '/',
        annotations: { 'nginx.ingress.kubernetes.io/rewrite-target': '/' },
      }),
    );
    const before = traceUrl(url, world.network, tenant);
    for (const store of [
      world.fleet.controlPlanes,
      world.fleet.routes,
      world.fleet.claimRecords,
      world.network.ingresses,
    ]) {
      store.replace([...store.values()].filter((object) => !/rival/.test(JSON.stringify(object))));
    }
    expect(traceUrl(url, world.network, tenant)).toEqual(before);
  });

  test.each([
    [{ group: 'widgets.example.com', kind: 'Widget', name: 'v1', port: 8080 }, 'broken'],
    [{ name: 'absent', port: 8080 }, 'broken'],
    [{ name: 'site', port: 8080 }, 'unknown'],
  ])('a route for every host with the backend %j is %s', (backend, verdict) => {
    const world = fleet();
    world.network.gateways.set(gateway([listener({ hostname: undefined })], 'team/same'));
    world.network.services.set(service('team/site', 8080));
    const before = traceUrl('https://any.example.org', world.network, tenant);
    world.route(route('team/catch-all', { parentRefs: [{ name: 'same' }], rules: [{ backendRefs: [backend] }] }));
    expect(traceUrl('https://any.example.org', world.network, admin).verdict).toBe(verdict);
    expect(traceUrl('https://any.example.org', world.network, tenant)).toEqual(before);
  });

  test('a tenant learns that their hostname is taken, and not by whom', () => {
    const trace = traceUrl('https://dev.cp.test/api', fleet().network, tenant);
    expect(trace.hops.at(-1).reason).toContain('Another route');
    expect(JSON.stringify(trace)).not.toMatch(/rival|hidden/);
  });
});

describe("the fleet's routing", () => {
  function routingRows(world = fleet()) {
    const audit = world.audit();
    audit.work(NOW);
    return audit.routingRows;
  }

  test('a thousand hostnames on one Gateway are one group', () => {
    const world = new World();
    for (let i = 0; i < 1000; i++) world.create(`team-${i % 100}/plane-${i}`);
    expect(summarize(routingRows(world), 'all').ways).toMatchObject([
      {
        via: 'Gateway',
        entry: 'edge/public',
        hosts: '*.cp.test',
        backend: 'kplane-system/kplane-apiserver:6443',
        total: 1000,
      },
    ]);
  });

  test('counts, searches and pages hold only what the reader may see', () => {
    const all = routingRows();
    const mine = new Set(['team']);
    expect(summarize(all, 'all').counts).toEqual({ ok: 4, broken: 1, unknown: 0 });
    expect(summarize(all, mine).counts).toEqual({ ok: 2, broken: 1, unknown: 0 });
    expect(summarize(all, mine, 'shop').ways).toEqual([]);
    const { id } = summarize(all, 'all', 'shop').ways[0];
    expect(rowsInGroup(id, all, mine, {})).toMatchObject({ items: [{ name: 'web' }], total: 1 });
    expect(rowsInGroup(id, all, 'all', { offset: 1, limit: 1 })).toMatchObject({
      items: [{ name: 'shop' }],
      total: 3,
    });
  });
});

test.each([
  ['https://api.test:8443/clusters/dev/control-plane', true],
  ['https://a.cp.test', true],
  ['https://cp.test', false],
  ['https://api.test', false],
  ['http://api.test:8443', false],
  ['https://api.test:8443@elsewhere.test', false],
  ['https://a.cp.test.elsewhere.test', false],
  ['https://api.test:8443/clusters/other/control-plane', false],
  ['file:///a.cp.test', false],
])('%s may be checked live: %s', (url, allowed) => {
  expect(checkRefusal(url, 'dev', ['https://api.test:8443', 'https://*.cp.test']) === null).toBe(allowed);
});
