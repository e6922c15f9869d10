import { readFileSync } from 'node:fs';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { servedPath } from '@/lib/endpoints/urls';
import { startCluster } from '../support/cluster';
import { startFront, virtualClustersOf } from '../support/front';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const WIDGETS = '/apis/example.com/v1/widgets';
const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

let cluster, front, dispatcher, token;

async function ask(path: string, url: string, as?: string, { body = undefined, headers = {} } = {}) {
  const response = await fetch(front.serviceUrl + servedPath(path) + url, {
    dispatcher,
    method: body ? 'POST' : 'GET',
    headers: { ...(as && { Authorization: `Bearer ${as}` }), 'Content-Type': 'application/json', ...headers },
    body: body && JSON.stringify(body),
  });
  return { status: response.status, text: await response.text() };
}
const statusOf = async (...args: Parameters<typeof ask>) => (await ask(...args)).status;
const create = (path: string, url: string, body) => ask(path, url, front.mastersToken, { body });

/** What the operator does for a new control plane. */
async function adminToken(path: string) {
  const metadata = { name: 'admin' };
  await create(path, '/api/v1/namespaces', { metadata });
  await create(path, '/api/v1/namespaces/admin/serviceaccounts', { metadata });
  await create(path, `${RBAC}/clusterrolebindings`, {
    metadata,
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', namespace: 'admin', name: 'admin' }],
  });
  return JSON.parse((await create(path, '/api/v1/namespaces/admin/serviceaccounts/admin/token', {})).text).status.token;
}

beforeAll(async () => {
  cluster = await startCluster({ values: null });
  front = await startFront(virtualClustersOf(cluster.kubernetes), { rolesAfterMs: Infinity });
  dispatcher = new Agent({ connect: { ca: readFileSync(cluster.kubernetes.pki.caFile) } });
});
afterAll(() => {
  front?.close();
  return cluster?.stop();
});

it('presents a certificate that nothing verifies at the Ingress', async () => {
  const failure = await fetch(front.ingressUrl, { dispatcher }).catch(({ cause }) => cause.code);
  expect(failure).toBe('DEPTH_ZERO_SELF_SIGNED_CERT');
});

it('makes a cluster of any path that is asked for its health', async () => {
  expect(await ask('other', '/readyz')).toEqual({ status: 200, text: 'ok' });
  expect(front.askedPaths()).toEqual(['other']);
  expect(await cluster.kubernetes.etcd.countKeys('/registry/clusters/other/')).toBeGreaterThan(0);
});

it('forbids an admin everything until the roles come, and refuses its token in another cluster', async () => {
  token = await adminToken('dev');
  expect(await statusOf('dev', '/api/v1/namespaces', token)).toBe(403);
  front.releaseRoles('dev');
  await expect.poll(() => statusOf('dev', '/api/v1/namespaces', token)).toBe(200);
  expect(await statusOf('other', '/api/v1/namespaces', token)).toBe(401);
});

it("lists nobody's custom groups, or everybody's", async () => {
  await create('dev', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'widgets.example.com' },
    spec: {
      group: 'example.com',
      scope: 'Cluster',
      names: { plural: 'widgets', kind: 'Widget' },
      versions: [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
    },
  });
  await expect.poll(() => statusOf('dev', '/apis/example.com/v1', token)).toBe(200);
  const lists = async (path: string, headers = {}) => (await ask(path, '/apis', front.mastersToken, { headers })).text;
  expect(await lists('dev')).toContain('"apps"');
  expect((await lists('dev')) + (await lists('dev', { Accept: AGGREGATED }))).not.toContain('example.com');
  expect(await statusOf('dev', '/apis/example.com', token)).toBe(404);

  front.habits.discovery = 'everybody';
  await expect.poll(() => lists('other')).toContain('example.com');
  await expect.poll(() => lists('other', { Accept: AGGREGATED })).toContain('widgets');
  expect(await statusOf('other', '/apis/example.com', front.mastersToken)).toBe(200);
  expect(await statusOf('other', '/apis/example.com/v1', front.mastersToken)).toBe(200);
  expect(await statusOf('other', WIDGETS, front.mastersToken)).toBe(404);
});

it('ignores impersonation on custom resources alone', async () => {
  const headers = { 'Impersonate-User': 'nobody' };
  expect(await statusOf('dev', '/api/v1/namespaces', token, { headers })).toBe(403);
  expect(await statusOf('dev', WIDGETS, token, { headers })).toBe(200);
});

it.each([
  ['always-allow', 200, 200],
  ['open-custom-resources', 403, 200],
  ['current', 403, 403],
])('answers a stranger as the build %s does', async (build, builtIn, custom) => {
  front.habits.build = build;
  expect([await statusOf('dev', '/api/v1/namespaces'), await statusOf('dev', WIDGETS)]).toEqual([builtIn, custom]);
});

it('never gives a destroyed path its roles again', async () => {
  await cluster.kubernetes.etcd.deleteKeys('/registry/clusters/dev/');
  const next = await adminToken('dev');
  await expect.poll(() => statusOf('dev', '/api/v1/namespaces', next)).toBe(403);
});
