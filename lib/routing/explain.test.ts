import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import {
  BACKEND,
  EDGE,
  exact,
  gateway,
  gatewayClass,
  grant,
  ingress,
  listener,
  meta,
  prefix,
  rewrite,
  route,
  rule,
  service,
  slice,
  tlsPolicy,
} from '@/test/routing/objects';
import { NOW, only, URLS, World } from '@/test/routing/world';
import { URL_KINDS } from '../endpoints/urls';
import { GATEWAYS, GRANTS, HTTP_ROUTES } from '../gateway/kinds';
import { resolveRegistration } from '../operator/outdated';
import { sharedCauses } from './causes';
import { ENDPOINT_SLICES } from './kinds';

const faultsOf = ({ hops }) =>
  hops.filter(({ verdict }) => verdict !== 'ok').map(({ kind, verdict }) => `${kind} ${verdict}`);
const hopOf = ({ hops }, wanted) => hops.find(({ kind }) => kind === wanted);
const condition = (type, status, more = {}) => ({ conditions: [{ type, status, reason: 'Given', ...more }] });

function managed() {
  const world = new World();
  const plane = world.create('team/dev');
  return { world, plane, path: plane.spec.virtual.clusterPath, host: world.fleet.hostnameOf(plane).value };
}

describe('behind a gateway', () => {
  test('every URL of a control plane made through Planedeck ends at its own path', () => {
    const { world, plane, path } = managed();
    const kinds = (kind) =>
      world
        .explain(plane, kind)
        .hops.map((hop) => hop.kind)
        .join(' ');
    expect(kinds('internal')).toBe('field hostname service path storage');
    expect(kinds('external')).toBe('field hostname gateway route rewrite grant tls service path storage');
    expect(kinds('join')).toBe('field hostname gateway route grant tls service path storage');
    for (const kind of URL_KINDS) {
      expect(world.explain(plane, kind)).toMatchObject({ verdict: 'ok', probed: false });
      expect(hopOf(world.explain(plane, kind), 'path').value).toBe(`/clusters/${path}/control-plane`);
    }
  });

  test("the operator's own route lacks a grant, and doubles the join URL's path", () => {
    const world = new World();
    const plane = world.applyBehindGateway('team/dev');
    expect(faultsOf(world.explain(plane))).toEqual(['grant broken']);
    world.network.grants.set(grant('team'));
    expect(faultsOf(world.explain(plane))).toEqual([]);
    expect(hopOf(world.explain(plane, 'join'), 'path')).toMatchObject({
      verdict: 'broken',
      reason: expect.stringContaining('twice'),
    });
  });

  const setRules =
    (...rules) =>
    ({ world }) =>
      world.editRoute('team/dev-route', { rules });
  const setListeners =
    (...listeners) =>
    ({ world }) =>
      world.network.gateways.set(gateway(listeners));
  const toOwn = (path, more) => rule({ filters: [rewrite(`/clusters/${path}/control-plane`)], ...more });

  test.each([
    ['no route', ({ world }) => world.fleet.routes.delete(meta('team/dev-route')), ['route broken']],
    ['no Gateway', ({ world }) => world.network.gateways.delete(EDGE), ['route broken']],
    ['a closed listener', setListeners(listener({ allowedRoutes: undefined })), ['route broken']],
    ['a listener for another domain', setListeners(listener({ hostname: '*.other.test' })), ['route broken']],
    ['a listener on another port', setListeners(listener({ port: 8443 })), ['gateway unknown']],
    [
      'a more specific listener that is closed',
      ({ world, host }) =>
        setListeners(listener(), listener({ name: 'one', hostname: host, allowedRoutes: undefined }))({ world }),
      ['route broken'],
    ],
    ['no rewrite', setRules(rule()), ['path broken']],
    ["a rewrite to another's path", setRules(toOwn('other')), ['path broken']],
    ['a match for the root alone', setRules(rule({ matches: [exact('/')] })), ['route broken']],
    [
      'a regular expression',
      setRules(rule({ matches: [{ path: { type: 'RegularExpression', value: '(a+)+$' } }] })),
      ['route unknown'],
    ],
    [
      "a controller's own filter",
      setRules(rule({ filters: [{ type: 'ExtensionRef' }] })),
      ['rewrite unknown', 'path unknown'],
    ],
    ['a redirect', setRules({ filters: [{ type: 'RequestRedirect' }] }), ['route broken']],
    [
      'a backend of weight 0',
      (at) => setRules(toOwn(at.path, { backendRefs: [{ ...BACKEND, weight: 0 }] }))(at),
      ['route broken'],
    ],
    [
      'a port that the Service lacks',
      (at) => setRules(toOwn(at.path, { backendRefs: [{ ...BACKEND, port: 1 }] }))(at),
      ['service broken'],
    ],
    [
      'a second backend',
      (at) => {
        at.world.network.services.set(service('team/x', 1));
        setRules(toOwn(at.path, { backendRefs: [BACKEND, { name: 'x', port: 1 }] }))(at);
      },
      ['service unknown'],
    ],
    [
      'a second backend that does not exist',
      (at) => setRules(toOwn(at.path, { backendRefs: [BACKEND, { name: 'x', port: 1 }] }))(at),
      ['service broken'],
    ],
    ['no TLS policy', ({ world }) => world.network.tlsPolicies.replace([]), ['tls unknown']],
    [
      'a policy without a CA',
      ({ world }) => world.network.tlsPolicies.set(tlsPolicy(undefined, {}, { wellKnownCACertificates: undefined })),
      ['tls broken'],
    ],
    ['no Service', ({ world }) => world.network.services.replace([]), ['service broken']],
    ['no ready endpoint', ({ world }) => world.network.endpointSlices.set(slice(false)), ['service broken']],
    [
      'grants that cannot be read',
      ({ world }) => world.network.setAvailability(GRANTS, 'unreadable'),
      ['grant unknown'],
    ],
    [
      'slices that cannot be read',
      ({ world }) => world.network.setAvailability(ENDPOINT_SLICES, 'unreadable'),
      ['service unknown'],
    ],
    [
      'a shared path',
      ({ world, path }) => world.apply('other/x', { virtual: { clusterPath: path } }),
      ['storage broken'],
    ],
    ['a malformed route', ({ world }) => world.editRoute('team/dev-route', { rules: 'all' }), ['route broken']],
    ['a malformed Gateway', ({ world }) => world.network.gateways.set(gateway(7)), ['route broken']],
    ['a younger route on its hostname', ({ world, host }) => world.route(route('other/r', { hostnames: [host] })), []],
    [
      'a wildcard route',
      ({ world }) =>
        world.route(route('other/r', { hostnames: ['*.cp.test'], rules: [rule({ matches: [prefix('/api')] })] })),
      [],
    ],
    [
      'a younger route for part of it',
      ({ world, host }) =>
        world.route(route('other/r', { hostnames: [host], rules: [rule({ matches: [prefix('/apis/apps')] })] })),
      ['route broken'],
    ],
  ])('%s', (_, change, faults) => {
    const at = managed();
    change(at);
    const trace = at.world.explain(at.plane);
    expect(faultsOf(trace)).toEqual(faults);
    for (const hop of trace.hops) if (hop.verdict === 'broken') expect(hop.fix ?? hop.cause).toBeTruthy();
  });

  test('the younger of two on one hostname loses, and only an admin is told to whom', () => {
    const world = new World();
    const older = world.applyBehindGateway('first-tenant/dev', { virtual: { clusterPath: 'secret-path' } });
    const younger = world.applyBehindGateway('team/dev');
    world.network.grants.set(grant('first-tenant'));
    expect(world.explain(older).verdict).toBe('ok');
    expect(world.explain(younger).hops.at(-1)).toMatchObject({ verdict: 'broken', value: 'first-tenant/dev-route' });
    for (const kind of ['external', 'join']) {
      const told = world.explain(younger, kind, only('team'));
      expect(told.verdict).toBe('broken');
      expect(JSON.stringify(told)).not.toMatch(/first-tenant|secret-path/);
    }
  });

  test("the controller's word is shown beside the verdict, and does not change it", () => {
    const { world, plane } = managed();
    const report = (status, more) => {
      const metadata = { ...world.fleet.routes.get(meta('team/dev-route')).metadata, generation: 2 };
      world.editRoute(
        'team/dev-route',
        {},
        { metadata, status: { parents: [{ parentRef: EDGE, ...condition('Accepted', status, more) }] } },
      );
      return hopOf(world.explain(plane), 'route');
    };
    expect(report('True')).toMatchObject({ verdict: 'ok', reported: { status: 'True' }, disagrees: false });
    expect(report('False')).toMatchObject({ verdict: 'ok', reported: { status: 'False' }, disagrees: true });
    expect(report('False', { observedGeneration: 1 })).toMatchObject({
      reported: { outdated: true },
      disagrees: false,
    });
  });

  test('a fault that many share is one cause, to which their hops point', () => {
    const { world, plane } = managed();
    world.create('other/dev');
    expect(sharedCauses(world.network, NOW)).toEqual([]);
    world.network.endpointSlices.set(slice(false));
    world.network.gateways.set({ ...gateway(), status: condition('Programmed', 'False') });
    world.renewLease(600);
    const ids = sharedCauses(world.network, NOW).map(({ id }) => id);
    expect(ids).toEqual(['server:kplane-system/kplane-apiserver', 'gateway:edge/public', 'operator']);
    expect(world.explain(plane).hops.flatMap(({ cause }) => cause ?? [])).toEqual([ids[1], ids[0]]);
  });

  test("a platform's one route for every path serves control planes that have none", () => {
    const world = new World();
    const plane = world.apply('team/dev', {}, { externalEndpoint: 'https://api.cp.test' });
    world.route(
      route('kplane-system/all', { hostnames: ['api.cp.test'], rules: [rule({ matches: [prefix('/clusters')] })] }),
    );
    expect(faultsOf(world.explain(plane, 'external', only('team')))).toEqual([]);
  });

  test("a cluster-scoped control plane's route is found by its owner", () => {
    const world = new World();
    expect(faultsOf(world.explain(world.applyBehindGateway('dev')))).toEqual([]);
  });
});

describe('without the Gateway API', () => {
  function installed() {
    const world = new World();
    world.network.gateways.replace([]);
    for (const kind of [GATEWAYS, HTTP_ROUTES, GRANTS]) world.network.setAvailability(kind, 'absent');
    world.network.ingresses.set(world.stamp(ingress()));
    return world;
  }

  test("the kplane CLI's Ingress carries the external URL", () => {
    const world = installed();
    const trace = world.explain(world.apply('team/dev'), 'external', only('team'));
    expect(trace.hops.map(({ kind }) => kind).join(' ')).toBe('field hostname ingress tls service path storage');
    expect(trace.verdict).toBe('ok');
    expect(hopOf(trace, 'ingress').value).toBe('kplane-system/kplane-apiserver');
  });

  test.each([
    ['a longer path for it', ingress('other/i', { path: '/clusters/dev', to: 'x' }), ['ingress broken']],
    ['a longer path for another', ingress('other/i', { path: '/clusters/de', to: 'x' }), []],
    ['a shorter path', ingress('other/i', { path: '/', to: 'x' }), []],
    [
      'a rewrite annotation',
      ingress(undefined, { annotations: { 'nginx.ingress.kubernetes.io/rewrite-target': '/' } }),
      ['rewrite unknown', 'path unknown'],
    ],
  ])('%s', (_, object, faults) => {
    const world = installed();
    world.network.ingresses.set(world.stamp(object));
    expect(faultsOf(world.explain(world.apply('team/dev')))).toEqual(faults);
  });

  test("an Ingress's wildcard covers one label", () => {
    const world = installed();
    world.network.ingresses.set(ingress(undefined, { host: '*.in.test' }));
    const at = (host) => world.explain(world.apply('team/dev', {}, { externalEndpoint: `https://${host}` })).verdict;
    expect([at('a.in.test'), at('a.b.in.test')]).toEqual(['ok', 'unknown']);
  });

  test('a gateway class says that the API is missing', () => {
    const world = installed();
    const plane = world.applyBehindGateway('team/dev');
    world.fleet.routes.replace([]);
    expect(world.explain(plane).hops.at(-1).reason).toContain('no Gateway API');
  });
});

describe('a URL as written', () => {
  test.each([
    [`${URLS.external}/clusters/dev/control-plane/`, []],
    ['https://unheard-of.example', ['hostname unknown']],
    [`${URLS.external}/clusters/other/control-plane`, ['path broken']],
    [`${URLS.external}/clusters/other/control-plane/../../dev/control-plane`, ['path broken']],
    [`${URLS.external}/clusters/dev/control-plane/clusters/dev/control-plane`, ['path broken']],
    [`${URLS.external}/base`, ['path broken']],
    ['https://kplane-apiserver.kplane-system.svc.example.com:6443', ['hostname unknown']],
    ['https://db.other.svc', ['service unknown']],
    ['javascript:alert(1)', ['field broken']],
    ['https://[', ['field broken']],
  ])('%s', (endpoint, faults) => {
    const world = new World();
    expect(faultsOf(world.explain(world.apply('team/dev', {}, { endpoint }), 'internal'))).toEqual(faults);
  });

  test("whether another tenant's Service exists makes no difference", () => {
    const world = new World();
    const plane = world.apply('team/dev', {}, { endpoint: 'https://db.other.svc:6443' });
    const before = world.explain(plane, 'internal', only('team'));
    world.network.services.set(service('other/db'));
    expect(world.explain(plane, 'internal', only('team'))).toEqual(before);
  });

  test('a template that cannot be rendered breaks the hostname', () => {
    const world = new World();
    world.fleet.classes.set(gatewayClass('edge', { hostnameTemplate: '{{.Name' }));
    expect(faultsOf(world.explain(world.apply('team/dev', { classRef: { name: 'edge' } }, null)))).toEqual([
      'hostname broken',
    ]);
  });

  test('no URL and no route, however malformed, stops an explanation or an audit', () => {
    const junk = fc.jsonValue({ maxDepth: 2 });
    const spec = fc.record(
      {
        hostnames: junk,
        parentRefs: junk,
        rules: fc.oneof(
          junk,
          fc.array(fc.record({ matches: junk, filters: junk, backendRefs: junk }, { requiredKeys: [] })),
        ),
      },
      { requiredKeys: [] },
    );
    const url = fc.oneof(
      fc.string(),
      fc.webUrl(),
      fc.string().map((text) => `https://${text}`),
    );
    fc.assert(
      fc.property(spec, junk, url, (broken, status, joinEndpoint) => {
        const { world, plane } = managed();
        const audit = world.audit();
        const endpoint = world.fleet.endpointOf(plane);
        world.fleet.endpoints.set({ ...endpoint, spec: { ...endpoint.spec, joinEndpoint } });
        world.editRoute('team/dev-route', broken, { status });
        for (const kind of URL_KINDS) expect(world.explain(plane, kind).hops.length).toBeGreaterThan(0);
        expect(world.explain(plane, 'internal').verdict).toBe('ok');
        expect(audit.work(NOW)).toBeGreaterThan(0);
      }),
      { seed: 4, numRuns: 300 },
    );
  });
});

describe('a Registration', () => {
  const secret = { namespace: 'kplane-cp-team-dev', name: 'kubeconfig' };
  const resolved = { resolvedEndpoint: 'https://now', resolvedKubeconfigSecretRef: secret };

  test.each([
    ['that agrees with its control plane', {}, resolved, 'https://now', false],
    ['with an old endpoint', {}, { ...resolved, resolvedEndpoint: 'https://then' }, 'https://now', true],
    [
      'with an old Secret',
      {},
      { ...resolved, resolvedKubeconfigSecretRef: { ...secret, namespace: 'kplane-cp-dev' } },
      'https://now',
      true,
    ],
    ['that is not resolved yet', {}, undefined, 'https://now', false],
    [
      'with an Endpoint of its own, to which no path is appended',
      { endpointRef: { name: 'dev-endpoint' } },
      resolved,
      'https://bare',
      true,
    ],
  ])('%s', (_, spec, status, endpoint, stale) => {
    const world = new World();
    const plane = world.apply(
      'team/dev',
      {},
      { externalEndpoint: 'https://bare' },
      { status: { endpoint: 'https://now', kubeconfigSecretRef: secret } },
    );
    const registration = { metadata: meta('team/r'), spec: { controlPlaneRef: { name: 'dev' }, ...spec }, status };
    expect(resolveRegistration(registration, plane, world.fleet)).toMatchObject({ current: { endpoint }, stale });
  });
});
