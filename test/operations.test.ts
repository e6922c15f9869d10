import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { claimRef } from '@/lib/claims/claim';
import * as kinds from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { apiAs, cp } from './support/api';
import { tokenOf } from './support/chart';
import { gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { metricsIn, QUERIES } from './support/grafana';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* Two replicas, as a service: metrics, logs, limits, a rotated token, a killed leader and a drain. */

const ACCOUNT = { namespace: STATE_NAMESPACE, name: 'planedeck' };
let cluster, leader, follower, tokenFile;

async function replica(kubeconfig, ...more) {
  const dashboard = await cluster.serve(['--metrics-port=0', '--trusted-proxies=1', ...more], { kubeconfig });
  const [, port] = await dashboard.printed(/Metrics are on port (\d+)/);
  const metrics = async () => (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  return Object.assign(dashboard, { metrics, leads: async () => /^planedeck_leader 1$/m.test(await metrics()) });
}

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  await addTenant(cluster.admin, 'team-a', { alice: 'editor' });
  tokenFile = join(cluster.directory, 'projected-token');
  writeFileSync(tokenFile, cluster.tokens.planedeck);
  // As a pod reads its service account's token.
  const kubeconfig = await cluster.kubernetes.saveKubeconfig('pod.kubeconfig', 'pod', { token: 'none' });
  writeFileSync(kubeconfig, readFileSync(kubeconfig, 'utf8').replace('token: none', `tokenFile: ${tokenFile}`));
  leader = await replica(kubeconfig);
  follower = await replica(kubeconfig, '--shutdown-delay=2');
  await gainsAccess(follower.as('alice'), 'team-a');
});
afterAll(() => cluster?.stop());

test('metrics are on their own port, by route template, and name nobody', async () => {
  await leader.as('alice').post(cp('team-a'), { name: 'counted' });
  await leader.as('alice').get('/no/such/team-a');
  await expect.poll(leader.metrics).toMatch(/^planedeck_control_planes\{status="pending"\} 1$/m);
  const text = await leader.metrics();
  expect(text).toContain('_count{method="POST",route="/api/v1/namespaces/{namespace}/control-planes",status="201"} 1');
  expect(text).not.toMatch(/team-a|alice|counted/);
  expect([await leader.leads(), await follower.leads()]).toEqual([true, false]);
  expect((await fetch(`${leader.url}/metrics`, { redirect: 'manual' })).status).toBe(303);
});

test("Grafana's dashboard names only metrics that a replica exports", async () => {
  const exported = [...(await leader.metrics()).matchAll(/^# TYPE (\w+) (\w+)/gm)].flatMap(([, name, type]) =>
    type === 'histogram' ? ['bucket', 'count', 'sum'].map((part) => `${name}_${part}`) : name,
  );
  expect(QUERIES.filter((query) => metricsIn(query).length === 0)).toEqual([]);
  expect(QUERIES.flatMap(metricsIn).filter((name) => !exported.includes(name))).toEqual([]);
});

test('every log line is JSON, and a request has its id, its user and no query', async () => {
  const headers = { 'X-Request-Id': 'from-the-proxy', 'X-Forwarded-For': '198.51.100.1, 192.0.2.7' };
  const given = await leader.as('alice').call('GET', '/control-planes?q=private', undefined, headers);
  const made = await leader.as('alice').call('GET', '/session', undefined, { 'X-Request-Id': 'not "an" id' });
  const logged = ({ headers }) =>
    leader.stderr
      .trim()
      .split('\n')
      .map(JSON.parse)
      .find(({ requestId }) => requestId === headers.get('x-request-id'));
  await expect.poll(() => logged(made)?.requestId).toMatch(/^[0-9a-f-]{36}$/);
  expect(logged(given)).toMatchObject({
    requestId: 'from-the-proxy',
    path: '/api/v1/control-planes',
    status: 200,
    user: 'alice',
    client: '192.0.2.7',
  });
  expect(leader.stderr).not.toContain('private');
});

test('sign-in is limited by the address that the proxy saw', async () => {
  const attempt = (token, from) => apiAs(leader.url).call('POST', '/sign-in', { token }, { 'X-Forwarded-For': from });
  for (let guess = 0; guess < 20; guess++)
    expect((await attempt(`guess-${guess}`, `10.0.0.${guess}, 192.0.2.50`)).status).toBe(401);
  const limited = await attempt(cluster.tokens.alice, '192.0.2.50');
  expect([limited.status, limited.body.error.code]).toEqual([429, 'TooManyRequests']);
  expect(Number(limited.headers.get('retry-after'))).toBeGreaterThan(0);
  expect((await attempt(cluster.tokens.alice, '192.0.2.51')).status).toBe(200);
});

test('killing the leader loses no write and no login, and the other takes over within 20 s', async () => {
  const { headers } = await apiAs(leader.url).post('/sign-in', { token: cluster.tokens.alice });
  const login = /=([^;]+)/.exec(headers.get('set-cookie'))[1];
  const create = ({ url }, name) =>
    apiAs(url).call('POST', cp('team-a'), { name }, { Cookie: `planedeck_login_${new URL(url).port}=${login}` });

  const cutShort = Array.from({ length: 10 }, (_, index) => create(leader, `during-${index}`).catch(() => undefined));
  await Promise.race(cutShort);
  await leader.stop('SIGKILL');
  const takenOver = expect.poll(follower.leads, { timeout: 20_000 }).toBe(true);
  const replies = [...(await Promise.all(cutShort)), await create(follower, 'after')];

  // The old token dies with its service account, and the kubelet writes the next.
  await cluster.admin.delete(kinds.SERVICE_ACCOUNTS, ACCOUNT);
  await cluster.admin.create(kinds.SERVICE_ACCOUNTS, { metadata: ACCOUNT });
  writeFileSync(tokenFile, await tokenOf(cluster.admin, ACCOUNT));
  await takenOver;

  const { items } = await cluster.admin.list(CONTROL_PLANES);
  const acknowledged = replies.filter((reply) => reply?.status === 201).map(({ body }) => body.name);
  expect(acknowledged.length).toBeGreaterThan(1);
  expect(items.map(({ metadata }) => metadata.name)).toEqual(expect.arrayContaining(acknowledged));
  for (const { metadata, spec } of items) {
    await expect.poll(() => cluster.admin.get(ENDPOINTS, { ...metadata, ...spec.endpointRef })).toBeDefined();
    const { data } = await cluster.admin.get(kinds.CONFIG_MAPS, claimRef(spec.virtual.clusterPath));
    expect(data).toMatchObject({ name: metadata.name, seen: 'true' });
  }
});

test('a rotated service account token is picked up', async () => {
  expect(readFileSync(tokenFile, 'utf8')).not.toBe(cluster.tokens.planedeck);
  const oldToken = () =>
    cluster
      .clientOf('planedeck')
      .list(CLASSES)
      .catch(({ status }) => status);
  await expect.poll(oldToken).toBe(401);
  const create = async () => (await follower.as('alice').post(cp('team-a'), { name: 'rotated' })).status;
  await expect.poll(create, { timeout: 20_000 }).toBe(201);
});

test('on SIGTERM it turns unready, goes on serving, and finishes what is under way', async () => {
  const stream = await follower.as('alice').notices();
  const headers = { Authorization: `Bearer ${cluster.tokens.alice}`, Expect: '100-continue' };
  const slow = request(`${follower.url}/api/v1${cp('team-a')}`, { method: 'POST', headers });
  await once(slow, 'continue');

  const exited = follower.stop();
  const probe = (path) =>
    fetch(follower.url + path).then(
      ({ status }) => status,
      () => 'closed',
    );
  await expect.poll(() => probe('/readyz')).toBe(503);
  expect(await probe('/healthz')).toBe(200);
  await expect.poll(() => probe('/healthz')).toBe('closed');

  const [response] = await once(slow.end(JSON.stringify({ name: 'last' })), 'response');
  expect([response.resume().statusCode, await exited]).toEqual([201, 0]);
  stream.close();
});
