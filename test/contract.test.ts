import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { generateApi } from 'swagger-typescript-api';
import ts from 'typescript';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { CP, splitRoute } from '@/lib/contract/call';
import { createClient } from '@/lib/contract/client';
import { CONTRACT, TOPICS } from '@/lib/contract/contract';
import { cp } from './support/api';
import { gainsAccess } from './support/eventually';
import { startInstalledCluster } from './support/installed';
import { addTenant } from './support/kube';
import { checkReply } from './support/replies';

/* The contract as others meet it: the OpenAPI document, a client generated from that, and the project's own client. */

let cluster, dashboard, document, headers;

beforeAll(async () => {
  cluster = await startInstalledCluster({ users: ['alice'] });
  await addTenant(cluster.admin, 'team-a', { alice: 'editor' });
  dashboard = await cluster.serve();
  await gainsAccess(dashboard.as('alice'), 'team-a');
  document = (await dashboard.as('alice').get('/openapi.json')).body;
  headers = { Authorization: `Bearer ${cluster.tokens.alice}` };
});
afterAll(() => cluster?.stop());

test('the document gives each call its tag, its operation id and a named schema for every reply', () => {
  expect(document.tags.map(({ name }) => name)).toEqual(Object.keys(TOPICS));
  for (const [id, call] of Object.entries(CONTRACT)) {
    const [method, path] = splitRoute(call);
    const { operationId, tags, responses } = document.paths[path][method.toLowerCase()];
    expect([operationId, tags.map((tag) => TOPICS[tag][id])]).toEqual([id, [call]]);
    expect(JSON.stringify(responses.default), id).toContain('#/components/schemas/ErrorReply');

    const { content } = responses[call.status ?? 200];
    if ([204, 303].includes(call.status)) expect(content, id).toBeUndefined();
    else if (call.produces && !call.file) expect(Object.keys(content), id).toEqual([call.produces]);
    else {
      const { schema } = content['application/json'];
      const fieldsOf = ({ $ref }) =>
        Object.keys(document.components.schemas[$ref.replace('#/components/schemas/', '')].properties);
      expect((schema.anyOf ?? [schema]).map(fieldsOf), id).toEqual(
        [call.file ?? call.reply, call.dryRunReply].filter(Boolean).map(({ shape }) => Object.keys(shape)),
      );
    }
  }
});

const PROGRAM = `
import { Api, type ErrorReply, type FleetRow } from './api.ts';

export async function run(baseUrl: string, headers: Record<string, string>) {
  const { controlPlanes, session } = new Api({ baseUrl, baseApiParams: { headers } });
  const user: string = (await session.getSession()).data.user;
  const request = { name: 'generated', className: 'starter' };
  const created: FleetRow = (await controlPlanes.createControlPlane('team-a', request)).data;
  const { data: detail } = await controlPlanes.getControlPlane('team-a', created.name);
  const policy: 'Retain' | 'Destroy' = detail.deletionPolicy.policy;
  const refusal = await controlPlanes.getControlPlane('team-a', 'absent').then(
    () => undefined,
    ({ error }: { error: ErrorReply }) => error.error.code,
  );
  return { user, name: detail.name, policy, refusal };
}

export async function misuse({ controlPlanes }: Api<unknown>) {
  // @ts-expect-error A control plane needs a name.
  const { data } = await controlPlanes.createControlPlane('team-a', {});
  // @ts-expect-error A row has no such field.
  return data.phase;
}
`;

test('a client generated from the document compiles, and runs against the server', async () => {
  const { files } = await generateApi({
    spec: structuredClone(document),
    output: false,
    silent: true,
    moduleNameFirstTag: true,
  });
  const program = join(cluster.directory, 'program.ts');
  // The generator turns checking off in what it writes.
  writeFileSync(join(cluster.directory, 'api.ts'), files[0].fileContent.replace('// @ts-nocheck', ''));
  writeFileSync(program, PROGRAM);
  const options = { strict: true, noEmit: true, skipLibCheck: true, allowImportingTsExtensions: true, types: [] };
  const faults = ts.getPreEmitDiagnostics(ts.createProgram([program], options));
  expect(faults.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([]);

  const { run } = await import(program);
  expect(await run(`${dashboard.url}/api/v1`, headers)).toEqual({
    user: 'alice',
    name: 'generated',
    policy: 'Retain',
    refusal: 'NotFound',
  });
});

test("the project's client works from outside a browser", async () => {
  const { call, send } = createClient({
    baseUrl: dashboard.url,
    fetch: (url, init) => fetch(url, { ...init, headers: { ...init.headers, ...headers } }),
  });
  const params = { namespace: 'team-a', name: 'typed' };
  expect(await call(`POST ${CP}`, { params, body: { name: 'typed' } })).toMatchObject(params);
  const edit = { params, query: { dryRun: true }, body: { labels: { tier: 'gold' } } };
  expect((await call(`PATCH ${CP}/{name}`, edit)).manifest).toContain('tier: gold');
  expect(await (await send('GET /export', { query: params })).text()).not.toContain('tier: gold');
  await expect(call(`POST ${CP}`, { params, body: { name: 'Not a name' } })).rejects.toMatchObject({
    code: 'Invalid',
    details: { field: 'name' },
  });
});

test('the check that every test makes of its replies refuses what the contract does not declare', async () => {
  const { body } = await dashboard.as('alice').get(cp('team-a'));
  const checking = (status, reply) => () => checkReply('GET', cp('team-a'), status, reply);
  const error = { code: 'NotFound', message: 'Gone.' };
  expect(checking(200, body)).not.toThrow();
  expect(checking(200, { ...body, counts: { ...body.counts, lost: 1 } })).toThrow(/lost/);
  expect(checking(200, { ...body, total: undefined })).toThrow(/total/);
  expect(checking(201, body)).toThrow(/status/);
  expect(checking(404, { error })).not.toThrow();
  expect(checking(404, { error, stack: '' })).toThrow(/stack/);
  expect(checking(403, { error })).toThrow(/status/);
});
