import { once, setMaxListeners } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, get, request } from 'node:http';
import { request as requestSecurely } from 'node:https';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { buildRoute } from '@/lib/endpoints/managed';
import { servedPath } from '@/lib/endpoints/urls';
import { GATEWAY_CLASSES, GATEWAYS, GRANTS, HTTP_ROUTES } from '@/lib/gateway/kinds';
import { reportedOnRoute } from '@/lib/gateway/status';
import { NAMESPACES } from '@/lib/kube/resources';
import { acceptanceOf, findEntryPoint, refsReasonOf } from '@/lib/routing/entry-point';
import { CORE_SERVICES, ENDPOINT_SLICES } from '@/lib/routing/kinds';
import { FleetWatch } from '@/server/cluster/fleet-watch';
import { watchNetwork } from '@/server/cluster/network';
import { listen } from '@/server/http/listen';
import { createCrds } from '@/server/installation/install';
import { findProgram, pathDirectories } from '@/server/process/programs';
import { waitUntil } from '@/server/process/timing';
import { freePort, LOOPBACK } from '@/server/sandbox/ports';
import { Supervisor } from '@/server/sandbox/processes';
import {
  BACKEND,
  EDGE,
  exact,
  gateway,
  grant,
  listener,
  meta,
  prefix,
  rewrite,
  route,
  rule,
  service,
  slice,
} from './routing/objects';
import { REFERENCE, referenceCrds } from './support/kube';
import { borrowCluster } from './support/shared';

const TRAEFIK = findProgram('traefik', pathDirectories(process.env));

const on = (sectionName, more = {}) => ({ parentRefs: [{ ...EDGE, sectionName, ...more }] });
const to = (...backendRefs) => ({ ...on('all'), rules: [rule({ backendRefs })] });
const local = { name: 'local', port: 6443 };

const PATH = servedPath('dev');
const managed = (hostname) =>
  buildRoute(
    { metadata: { namespace: 'granted', name: 'dev' }, spec: {} },
    { gateway: { parentRef: EDGE, apiServerRef: BACKEND }, hostname },
  ).spec;

/** Namespace, spec, and the reasons that the specification gives for Accepted and ResolvedRefs. */
const ROUTES = {
  'any-listener': ['granted', { hostnames: ['a.all.test'] }, 'Accepted', 'ResolvedRefs'],
  'by-section': ['granted', on('all'), 'Accepted', 'ResolvedRefs'],
  'with-rewrite': [
    'granted',
    { ...on('all'), rules: [rule({ filters: [rewrite('/clusters/a/control-plane')] })] },
    'Accepted',
    'ResolvedRefs',
  ],
  'as-planedeck-writes-it': ['granted', managed('dev.all.test'), 'Accepted', 'ResolvedRefs'],
  'no-such-section': ['granted', on('none'), 'NoMatchingParent', 'ResolvedRefs'],
  'no-such-port': ['granted', on('all', { port: 1 }), 'NoMatchingParent', 'ResolvedRefs'],
  'deep-hostname': ['granted', { ...on('all'), hostnames: ['a.b.all.test'] }, 'Accepted', 'ResolvedRefs'],
  'wider-wildcard': ['granted', { ...on('exact'), hostnames: ['*.exact.test'] }, 'Accepted', 'ResolvedRefs'],
  'narrower-wildcard': ['granted', { ...on('all'), hostnames: ['*.b.all.test'] }, 'Accepted', 'ResolvedRefs'],
  'one-of-two-hostnames': [
    'granted',
    { ...on('all'), hostnames: ['x.other.test', 'x.all.test'] },
    'Accepted',
    'ResolvedRefs',
  ],
  'bare-domain': ['granted', { ...on('all'), hostnames: ['all.test'] }, 'NoMatchingListenerHostname', 'ResolvedRefs'],
  'other-hostname': [
    'granted',
    { ...on('exact'), hostnames: ['two.exact.test'] },
    'NoMatchingListenerHostname',
    'ResolvedRefs',
  ],
  'same-from-outside': ['granted', on('same'), 'NotAllowedByListeners', 'ResolvedRefs'],
  'same-from-inside': ['edge', on('same'), 'Accepted', 'ResolvedRefs'],
  selected: ['granted', on('selector'), 'Accepted', 'ResolvedRefs'],
  'not-selected': ['edge', on('selector'), 'NotAllowedByListeners', 'ResolvedRefs'],
  'other-kind': ['granted', on('grpc'), 'NotAllowedByListeners', 'ResolvedRefs'],
  'local-backend': ['ungranted', to(local), 'Accepted', 'ResolvedRefs'],
  'no-grant': ['ungranted', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'one-of-two-backends': ['ungranted', to(local, BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-for-any-service': ['any-name', to(BACKEND), 'Accepted', 'ResolvedRefs'],
  'grant-from-other-kind': ['from-kind', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-from-other-group': ['from-group', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-to-other-kind': ['to-kind', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-to-other-name': ['to-name', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-beside-route': ['misplaced', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'grant-in-halves': ['halves', to(BACKEND), 'Accepted', 'RefNotPermitted'],
  'no-such-service': ['ungranted', to({ name: 'none', port: 1 }), 'Accepted', 'BackendNotFound'],
  'no-such-service-port': ['ungranted', to({ ...local, port: 1 }), 'Accepted', 'BackendNotFound'],
  'unknown-backend-kind': [
    'ungranted',
    to({ group: 'example.com', kind: 'Bucket', name: 'b' }),
    'Accepted',
    'InvalidKind',
  ],
};

const GRANT_OBJECTS = [
  grant('granted'),
  grant('edge'),
  grant('any-name', { to: { name: undefined } }),
  grant('from-kind', { from: { kind: 'GRPCRoute' } }),
  grant('from-group', { from: { group: 'example.com' } }),
  grant('to-kind', { to: { kind: 'Secret' } }),
  grant('to-name', { to: { name: 'other' } }),
  grant('misplaced', { key: 'misplaced/grant' }),
  grant('halves', { to: { name: 'other' } }),
];

/** Each redirects to its own name, which shows who won without any backend. */
const RIVALS = {
  'a-first': [['dev.race.test'], prefix('/')],
  'c-longer': [['dev.race.test'], prefix('/apis/apps')],
  'd-exact': [['dev.race.test'], exact('/apis/apps')],
  'e-query': [['dev.race.test'], prefix('/', { queryParams: [{ name: 'watch', value: '1' }] })],
  'f-wildcard': [['*.race.test'], prefix('/')],
  'g-older': [['tie.race.test'], prefix('/')],
  'h-newer': [['tie.race.test'], prefix('/')],
};

/** Serves a real API server under one cluster path, and notes the headers that arrive. */
async function startSharedServer({ apiServer, pki }) {
  const arrived = [];
  const server = createServer((incoming, outgoing) => {
    const { method, url, headers } = incoming;
    arrived.push(headers);
    if (!url.startsWith(`${PATH}/`)) return void outgoing.writeHead(404).end();
    const options = { method, headers, ca: readFileSync(pki.caFile), servername: 'localhost', agent: false };
    const relay = (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers));
    incoming.pipe(requestSecurely(apiServer.url + url.slice(PATH.length), options, relay));
  });
  const url = `http://${LOOPBACK}:${await listen(server, LOOPBACK, 0)}`;
  return { url, arrived, close: () => server.close().closeAllConnections() };
}

describe.skipIf(!TRAEFIK || !REFERENCE)('the rules beside Traefik (needs traefik and PLANEDECK_REFERENCE_DIR)', () => {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  let cluster, supervisor, network, port, shared;

  async function answeredBy(host, path) {
    const [response] = await once(get({ host: LOOPBACK, port, path, headers: { host }, agent: false }), 'response');
    return response.resume().headers.location;
  }

  beforeAll(async () => {
    cluster = await borrowCluster();
    const { admin } = cluster;
    port = await freePort();
    await createCrds(admin, referenceCrds('gateway-crds'));
    const namespaces = new Set([BACKEND.namespace, ...Object.values(ROUTES).map(([namespace]) => namespace)]);
    for (const name of namespaces) await admin.create(NAMESPACES, { metadata: { name, labels: { tier: name } } });
    for (const key of [undefined, 'ungranted/local']) {
      await admin.create(CORE_SERVICES, service(key));
      await admin.create(ENDPOINT_SLICES, { ...slice(true, key), endpoints: [] });
    }
    const http = (name, more = {}) => listener({ name, protocol: 'HTTP', port, hostname: `*.${name}.test`, ...more });
    await admin.create(GATEWAY_CLASSES, {
      metadata: meta('edge'),
      spec: { controllerName: 'traefik.io/gateway-controller' },
    });
    await admin.create(
      GATEWAYS,
      gateway([
        http('all'),
        http('race'),
        http('exact', { hostname: 'one.exact.test' }),
        http('same', { allowedRoutes: undefined }),
        http('selector', {
          allowedRoutes: { namespaces: { from: 'Selector', selector: { matchLabels: { tier: 'granted' } } } },
        }),
        http('grpc', { allowedRoutes: { namespaces: { from: 'All' }, kinds: [{ kind: 'GRPCRoute' }] } }),
      ]),
    );
    for (const object of GRANT_OBJECTS) await admin.create(GRANTS, object);
    for (const [name, [namespace, spec]] of Object.entries(ROUTES))
      await admin.create(HTTP_ROUTES, route(`${namespace}/${name}`, spec));
    for (const [name, [hostnames, match]] of Object.entries(RIVALS)) {
      const filters = [{ type: 'RequestRedirect', requestRedirect: { hostname: `${name}.test` } }];
      await admin.create(
        HTTP_ROUTES,
        route(`granted/${name}`, { ...on('race'), hostnames, rules: [{ matches: [match], filters }] }),
      );
    }

    // An EndpointSlice may not hold a loopback address, so Traefik learns of this backend from a file.
    shared = await startSharedServer(cluster.kubernetes);
    const services = join(cluster.directory, 'traefik-services.yaml');
    const loadBalancer = { servers: [{ url: shared.url }] };
    writeFileSync(services, JSON.stringify({ http: { services: { shared: { loadBalancer } } } }));

    supervisor = new Supervisor(cluster.directory);
    supervisor.start('traefik', '/usr/bin/env', [
      `KUBECONFIG=${cluster.kubeconfigs.admin}`,
      TRAEFIK,
      '--providers.kubernetesgateway',
      `--providers.file.filename=${services}`,
      `--entrypoints.web.address=${LOOPBACK}:${port}`,
      '--global.checknewversion=false',
      '--global.sendanonymoususage=false',
    ]);
    const source = new FleetWatch(admin, {});
    network = watchNetwork(source);
    void source.watches.run(life.signal);
    const reported = () => [...source.fleet.routes.values()].filter((each) => reportedOnRoute(each, EDGE, 'Accepted'));
    const total = Object.keys({ ...ROUTES, ...RIVALS }).length;
    await waitUntil("Traefik's verdicts", () => !source.watches.isStale && reported().length === total);
  });

  afterAll(async () => {
    life.abort();
    await supervisor?.close();
    shared?.close();
    await cluster?.stop();
  });

  test.each(Object.entries(ROUTES))('%s', (name, [namespace, , accepted, resolved]) => {
    const subject = network.fleet.routes.get({ namespace, name });
    expect([acceptanceOf(subject, network)[0].reason, refsReasonOf(subject, network)]).toEqual([accepted, resolved]);
    expect(reportedOnRoute(subject, EDGE, 'Accepted').reason).toBe(accepted);
    expect(reportedOnRoute(subject, EDGE, 'ResolvedRefs')?.reason).toBe(resolved);
  });

  test.each([
    ['dev.race.test', '/api', 'a-first'],
    ['dev.race.test', '/apis/apps/v1', 'c-longer'],
    ['dev.race.test', '/apis/appsx', 'a-first'],
    ['dev.race.test', '/apis/apps', 'd-exact'],
    ['dev.race.test', '/api?watch=1', 'e-query'],
    ['web.race.test', '/apis/apps', 'f-wildcard'],
  ])('a request to %s%s is taken by %s', async (host, path, winner) => {
    const url = new URL(`http://${host}:${port}${path}`);
    expect(findEntryPoint({ url, base: url.pathname }, network).winner.object.metadata.name).toBe(winner);
    await expect.poll(() => answeredBy(host, path)).toContain(`//${winner}.test`);
  });

  test("Planedeck's route stops impersonation that a route without its filter lets through", async () => {
    const backendRefs = [{ group: 'traefik.io', kind: 'TraefikService', name: 'shared@file' }];
    for (const name of ['filtered', 'unfiltered']) {
      const spec = managed(`${name}.all.test`);
      const isKept = ({ type }) => name === 'filtered' || type === 'URLRewrite';
      const rules = spec.rules.map((each) => ({ ...each, filters: each.filters.filter(isKept), backendRefs }));
      await cluster.admin.create(HTTP_ROUTES, route(`granted/${name}`, { ...spec, rules }));
    }
    async function whoAmI(name, base, asked) {
      const headers = {
        host: `${name}.all.test`,
        authorization: `Bearer ${cluster.tokens.admin}`,
        'content-type': 'application/json',
        ...asked,
      };
      const path = `${base}/apis/authentication.k8s.io/v1/selfsubjectreviews`;
      const outgoing = request({ host: LOOPBACK, port, method: 'POST', path, headers, agent: false }).end('{}');
      const [answer] = await once(outgoing, 'response');
      const body = await text(answer);
      return answer.statusCode === 201 ? JSON.parse(body).status.userInfo.username : body;
    }

    const AS = { 'impersonate-USER': 'nobody', 'Impersonate-Group': ['a', 'b'], 'Impersonate-Uid': '1' };
    // Each base is taken by another of the two rules.
    for (const base of ['', PATH]) {
      await expect.poll(() => whoAmI('unfiltered', base, AS)).toBe('nobody');
      await expect.poll(() => whoAmI('filtered', base, AS)).toBe('admin');
      expect(Object.keys(shared.arrived.at(-1)).filter((name) => name.startsWith('impersonate'))).toEqual([]);
      // No filter can name these, and the API server takes none without a user.
      expect(await whoAmI('filtered', base, { ...AS, 'Impersonate-Extra-Scope': 'all' })).toMatch(
        /without impersonating a user|Internal Server Error/,
      );
    }
  });

  // Gateway API gives a tie to the older route. Traefik gives it to either, and chooses again when it reloads.
  test('of two routes that tie, one takes the request, and both report Accepted', async () => {
    const url = new URL(`http://tie.race.test:${port}/api`);
    const { winner, tied } = findEntryPoint({ url, base: url.pathname }, network);
    const routes = [winner, ...tied].map(({ object }) => object);
    expect(routes.map(({ metadata }) => metadata.name)).toEqual(['g-older', 'h-newer']);
    await expect.poll(() => answeredBy(url.hostname, '/api')).toMatch(/\/\/(g-older|h-newer)\.test/);
    expect(routes.map((each) => reportedOnRoute(each, EDGE, 'Accepted').status)).toEqual(['True', 'True']);
  });
});
