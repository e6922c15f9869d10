import { readFileSync } from 'node:fs';
import { get } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { readClaim } from '@/lib/claims/claim';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { DEFAULT_BACKEND } from '@/lib/kplane';
import * as kinds from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { LEADER_LEASE } from '@/server/cluster/manager';
import { createCrds } from '@/server/installation/install';
import { sleep } from '@/server/process/timing';
import { cp, refusal } from '../support/api';
import { SERVICE_ACCOUNT } from '../support/chart';
import { gainsAccess } from '../support/eventually';
import { startInstalledCluster } from '../support/installed';
import { addTenant } from '../support/kube';
import { startTripwire } from '../support/tripwire';

/* Real processes fail under a running Planedeck. Each time it must recover by itself, and leave nothing half made. */

const FLOW_CONTROL = 'flowcontrol.apiserver.k8s.io/v1';
const FLOW_SCHEMAS = kinds.resource(FLOW_CONTROL, 'FlowSchema', 'flowschemas');
const PRIORITY_LEVELS = kinds.resource(FLOW_CONTROL, 'PriorityLevelConfiguration', 'prioritylevelconfigurations');
let cluster, dashboard;

const list = async (resource, selection?) => (await cluster.admin.list(resource, selection)).items;
const claims = () =>
  list(kinds.CONFIG_MAPS, { namespace: STATE_NAMESPACE, labelSelector: 'planedeck.dev/record=claim' });
const create = (name) => dashboard.as('alice').post(cp('team-a'), { name, className: 'routed' });
const fleet = async () => (await dashboard.as('alice').get('/control-planes')).body;

/** Waits until the control planes, and the claims, Endpoints and routes, are exactly those of these names. */
async function settlesOn(...names) {
  // A create that was cut short is given 45 s to finish, which is spared here.
  const claimedAt = new Date(Date.now() - 60_000).toISOString();
  for (const record of (await claims()).filter((each) => !readClaim(each).seen))
    await cluster.admin.patch(kinds.CONFIG_MAPS, record.metadata, { data: { claimedAt } }).catch(() => undefined);
  const owners = async (resource) =>
    (await list(resource)).map(({ metadata }) => metadata.ownerReferences[0].name).sort();
  const state = async () => [
    (await fleet()).items?.map(({ name }) => name),
    (await claims()).map(({ data }) => data.name).sort(),
    await owners(ENDPOINTS),
    await owners(HTTP_ROUTES),
  ];
  await expect.poll(state).toEqual(Array(4).fill(names.sort()));
  await expect.poll(async () => (await fleet()).stale).toBe(false);
}

beforeAll(async () => {
  cluster = await startInstalledCluster({ users: ['alice', 'wide'] });
  await cluster.kubernetes.startControllers();
  await addTenant(cluster.admin, 'team-a', { alice: 'editor' });
  await addTenant(cluster.admin, DEFAULT_BACKEND.namespace);
});
afterAll(() => cluster?.stop());

test('Planedeck is killed during a create: after the claim, and after the control plane', async () => {
  const tripwire = await startTripwire(cluster);
  const writes = { unwritten: '"name":"claim-', written: '"kind":"ControlPlane"' };
  for (const [name, write] of Object.entries(writes)) {
    dashboard = await cluster.serve([], { kubeconfig: tripwire.kubeconfigOf('planedeck') });
    await gainsAccess(dashboard.as('alice'), 'team-a');
    tripwire.armOn(dashboard.child, (method, url, body) => !url.includes('dryRun') && body.includes(write));
    await expect(create(name)).rejects.toThrow();
    await dashboard.exited;
  }
  tripwire.stop();
  expect((await claims()).map(({ data }) => `${data.name} ${data.seen}`)).toEqual(['unwritten false', 'written false']);

  await cluster.admin.delete(kinds.LEASES, LEADER_LEASE);
  dashboard = await cluster.serve();
  await settlesOn('written');
});

test('the API server answers 429', async () => {
  const metadata = { name: 'throttled' };
  const limited = { nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: { type: 'Reject' } };
  const everything = { verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*'], clusterScope: true };
  const subjects = [{ kind: 'User', user: { name: SERVICE_ACCOUNT } }];
  await cluster.admin.create(PRIORITY_LEVELS, { metadata, spec: { type: 'Limited', limited } });
  await cluster.admin.create(FLOW_SCHEMAS, {
    metadata,
    spec: {
      matchingPrecedence: 2,
      priorityLevelConfiguration: metadata,
      rules: [{ subjects, resourceRules: [everything] }],
    },
  });

  // The level has one seat. Retries would get a burst through it, so a request whose body never comes keeps it taken.
  const { apiServer, pki } = cluster.kubernetes;
  const headers = { Authorization: `Bearer ${cluster.tokens.planedeck}` };
  const options = { method: 'POST', headers, ca: readFileSync(pki.caFile), agent: false };
  const stalled = [];
  const answers = [];
  const stall = () => {
    const url = `${apiServer.url}/apis/authentication.k8s.io/v1/selfsubjectreviews`;
    const outgoing = request(url, options, ({ statusCode }) => answers.push(statusCode));
    stalled.push(outgoing.on('error', () => undefined));
    outgoing.flushHeaders();
    return answers;
  };
  await expect.poll(stall).toContain(429);

  const replies = [];
  const burst = async () => {
    replies.push(
      ...(await Promise.all(Array.from({ length: 6 }, (_, index) => create(`burst-${replies.length + index}`)))),
    );
    return replies.find(({ status }) => status !== 201)?.body.error;
  };
  await expect.poll(burst).toMatchObject({ code: 'Unavailable', message: expect.stringMatching(/too many requests/i) });
  expect((await fleet()).total).toBeGreaterThan(0);

  for (const outgoing of stalled) outgoing.destroy();
  await cluster.admin.delete(FLOW_SCHEMAS, metadata);
  await settlesOn('written', ...replies.filter(({ status }) => status === 201).map(({ body }) => body.name));
});

test('etcd is away for 30 s', async () => {
  const before = (await fleet()).items.map(({ name }) => name);
  const { pid } = cluster.kubernetes.etcd.process;
  process.kill(pid, 'SIGSTOP');
  try {
    const away = sleep(30_000);
    await expect.poll(fleet).toMatchObject({ stale: true, total: before.length });
    expect(refusal(await create('during'))).toEqual([503, 'Unavailable', undefined]);
    await away;
  } finally {
    process.kill(pid, 'SIGCONT');
  }
  await expect.poll(async () => (await create('after')).status).toBe(201);
  await settlesOn(...before, 'after');
});

test('the CRDs are removed and restored', async () => {
  const { total } = await fleet();
  const scope = async () => (await dashboard.as('alice').get('/session')).body.scope;
  const crds = kplaneCrds('Namespaced').filter(({ spec }) => spec.scope === 'Namespaced');
  for (const { metadata } of crds) await cluster.admin.delete(kinds.CRDS, metadata);
  await expect.poll(scope).toBe(null);
  expect(refusal(await create('meanwhile'))).toEqual([503, 'Unavailable', undefined]);

  await expect
    .poll(() => Promise.all(crds.map(({ metadata }) => cluster.admin.get(kinds.CRDS, metadata))))
    .toEqual(crds.map(() => undefined));
  await createCrds(cluster.admin, crds);
  await expect.poll(async () => (await create('written')).status).toBe(201);
  const made = async () =>
    [...(await list(ENDPOINTS)), ...(await list(HTTP_ROUTES))].map(({ metadata }) => metadata.name);
  await expect.poll(made, { timeout: 120_000 }).toEqual(['written-endpoint', 'written-route']);
  // Nothing erased their data, so their claims must stay, and be found.
  const retained = async () => (await dashboard.as('admin').get('/retained-data')).body.total;
  await expect.poll(retained).toBe(total - 1);
});

test('a client that stops reading its stream is dropped, and one that reads carries on', async () => {
  // Each change to an Endpoint is a notice for each of its users, and long names make those add up quickly.
  const endpoint = { namespace: 'noisy', name: 'shared' };
  const spec = { endpointRef: { name: endpoint.name }, virtual: { clusterPath: 'root' } };
  await addTenant(cluster.admin, endpoint.namespace);
  await cluster.admin.create(ENDPOINTS, { metadata: endpoint, spec: {} });
  for (let index = 0; index < 80; index++) {
    const metadata = { ...endpoint, name: String(index).padEnd(250, 'x') };
    await cluster.admin.create(CONTROL_PLANES, { metadata, spec });
  }

  const headers = { Authorization: `Bearer ${cluster.tokens.admin}` };
  const open = () => new Promise((resolve) => get(`${dashboard.url}/api/v1/events`, { headers }, resolve));
  const stalled = await open();
  let received = 0;
  const read = async () =>
    (await open()).on('data', ({ length }) => (received += length)).on('end', () => received < 2e6 && void read());
  await read();
  for (let change = 0; received < 2e6; change++) {
    await cluster.admin.patch(ENDPOINTS, endpoint, { metadata: { labels: { change: String(change) } } });
    await sleep(50);
  }
  // Nothing changes any more, so this comes to an end only if the server has already ended it.
  expect((await text(stalled)).length).toBeLessThan(1.6e6);
});

test('a user with rights in 1,000 namespaces gets their list, and a picker that is searched', async () => {
  const namespaces = Array.from({ length: 1_000 }, (_, index) => `wide-${index}`);
  const limit = pLimit(16);
  await Promise.all(namespaces.map((namespace) => limit(addTenant, cluster.admin, namespace, { wide: 'viewer' })));
  await dashboard.as('admin').post(cp('wide-999'), { name: 'far' });
  const wide = dashboard.as('wide');
  await expect.poll(async () => (await wide.get('/namespaces')).body.total).toBe(1_000);
  expect((await wide.get('/namespaces')).body.items).toHaveLength(50);
  expect((await wide.get('/namespaces?q=-999')).body.items).toEqual(['wide-999']);
  expect((await wide.get('/control-planes')).body.items).toMatchObject([{ name: 'far' }]);
});
