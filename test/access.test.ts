import { afterAll, beforeAll, expect, test } from 'vitest';
import { CONTRACT } from '@/lib/contract/contract';
import * as kinds from '@/lib/kube/resources';
import { BLUEPRINTS, CLASSES, CLUSTER_BLUEPRINTS, CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { ACCESS, VICTIM } from './access-table';
import { apiAs, cp } from './support/api';
import { gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

/* Sends every route each of: no credentials, another tenant, a viewer, and an admin's cookie from another site. */

const STORED = [
  CONTROL_PLANES,
  ENDPOINTS,
  REGISTRATIONS,
  CLASSES,
  BLUEPRINTS,
  CLUSTER_BLUEPRINTS,
  kinds.NAMESPACES,
  kinds.ROLE_BINDINGS,
];
let cluster, dashboard, cookie, before;

async function versions() {
  const lists = await Promise.all(STORED.map((resource) => cluster.admin.list(resource)));
  return lists.flatMap(({ items }) => items.map(({ metadata }) => `${metadata.name} ${metadata.resourceVersion}`));
}

async function send(call, { body, query = '', at = {} }, headers) {
  const [method, template] = call.split(' ');
  const path = template.replace(/\{(\w+)\}/g, (_, name) => at[name] ?? VICTIM[name]) + query;
  const life = new AbortController();
  const options = { method, headers, body: body && JSON.stringify(body), redirect: 'manual', signal: life.signal };
  const response = await fetch(`${dashboard.url}/api/v1${path}`, options);
  const text = response.headers.get('content-type')?.includes('event-stream') ? '' : await response.text();
  life.abort();
  // What the caller named themselves may be said back to them.
  const said = path + JSON.stringify(body ?? '');
  const learned = [VICTIM.namespace, VICTIM.name, VICTIM.clusterPath].filter(
    (word) => text.includes(word) && !said.includes(word),
  );
  return { status: response.status, learned };
}

beforeAll(async () => {
  cluster = await borrowCluster(installAll);
  const { namespace, name, clusterPath, registration } = VICTIM;
  await addTenant(cluster.admin, namespace, { viewer: 'viewer' });
  await addTenant(cluster.admin, 'elsewhere', { stranger: 'owner' });
  // So that a live check reaches nothing but this test's own API server.
  const { url } = cluster.kubernetes.apiServer;
  dashboard = await cluster.app(['--shared-api-url', url, '--external-api-url', url]);
  const admin = dashboard.as('admin');
  for (const tenant of [namespace, 'elsewhere'])
    expect((await admin.post(`/tenants/${tenant}/adopt`, {})).status).toBe(200);
  await admin.post(cp(namespace), { name, className: 'starter', clusterPath });
  await waitUntil('its Endpoint', async () => (await admin.get(cp(namespace, name))).body.endpoints?.internal);
  await admin.post(`${cp(namespace, name)}/registrations`, { name: registration, services: ['Scheduler'] });
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': namespace } };
  await admin.post('/cluster-blueprints', { name: VICTIM.blueprint, spec: { namespaceSelector } });
  await admin.post(`/namespaces/${namespace}/blueprints`, { name: VICTIM.blueprint, spec: {} });
  await gainsAccess(dashboard.as('viewer'), namespace);
  await gainsAccess(dashboard.as('stranger'), 'elsewhere');
  const { headers } = await apiAs(dashboard.url).post('/sign-in', { token: cluster.tokens.admin });
  [cookie] = headers.get('set-cookie').split(';');
  before = await versions();
});
afterAll(() => cluster?.stop());

test('the table has every route', () => {
  expect(Object.keys(ACCESS).sort()).toEqual(
    Object.values(CONTRACT)
      .map(({ route }) => route)
      .sort(),
  );
});

test.each(Object.entries(ACCESS))('%s', async (call, [anonymous, stranger, viewer, input = {}]) => {
  const bearer = (user) => ({ Authorization: `Bearer ${cluster.tokens[user]}` });
  expect({
    anonymous: await send(call, input, {}),
    stranger: await send(call, input, bearer('stranger')),
    viewer: (await send(call, input, bearer('viewer'))).status,
    crossSite: await send(call, input, {
      Cookie: cookie,
      Origin: 'https://other.example',
      'Sec-Fetch-Site': 'cross-site',
    }),
  }).toEqual({
    anonymous: { status: anonymous, learned: [] },
    stranger: { status: stranger, learned: [] },
    viewer,
    // Any page may ask whether it is linked.
    crossSite: { status: call === 'GET /link' ? 200 : 403, learned: [] },
  });
});

test('none of that changed anything', async () => {
  expect(await versions()).toEqual(before);
  expect((await send('GET /control-planes', {}, { Cookie: cookie })).learned).toHaveLength(3);
});

test('the OpenAPI document has every route, with what each takes', async () => {
  const { paths } = (await dashboard.as('viewer').get('/openapi.json')).body;
  const calls = Object.entries(paths).flatMap(([path, item]) =>
    Object.entries(item).map(([method, operation]) => ({ call: `${method.toUpperCase()} ${path}`, ...operation })),
  );
  expect(calls.map(({ call }) => call).sort()).toEqual(
    Object.values(CONTRACT)
      .map(({ route }) => route)
      .sort(),
  );
  expect(new Set(calls.map(({ operationId }) => operationId)).size).toBe(calls.length);
  for (const { call, parameters = [], security, requestBody } of calls) {
    const inPath = parameters.filter((parameter) => parameter.in === 'path').map(({ name }) => `{${name}}`);
    expect(inPath.sort(), call).toEqual((call.match(/\{\w+\}/g) ?? []).sort());
    expect(requestBody !== undefined, call).toBe(ACCESS[call][3]?.body !== undefined);
    if (security === undefined) expect(ACCESS[call][0], call).toBe(401);
  }
  expect(
    paths['/namespaces/{namespace}/control-planes'].post.requestBody.content['application/json'].schema,
  ).toMatchObject({
    required: ['name'],
    additionalProperties: false,
    properties: { deletionPolicy: { enum: expect.arrayContaining(['Retain', 'Destroy']) } },
  });
});
