import { join } from 'node:path';
import { once } from 'node:events';
import { connect } from 'node:http2';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { KubeConfig } from '@kubernetes/client-node';
import { afterAll, beforeAll, expect, onTestFinished } from 'vitest';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { endOnlyWhenWhole } from '@/server/http/whole';
import { createWithNamespace } from '@/server/kube/create';
import { SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { waitUntil } from '@/server/process/timing';
import { apiAs } from '../support/api';
import { startInProcess } from '../support/app';
import { tokenOf } from '../support/chart';
import { gainsAccess } from '../support/eventually';
import { routerOf, startFront } from '../support/front';
import { addControlPlane } from '../support/inside';
import { startSandbox } from '../support/sandbox';
import { startOwnServer } from './own-server';

/*
 * A sandbox with two tenants' control planes, team-a/one and team-b/two. `replica` is a second Planedeck, which reaches
 * `one` through `own`, a server of the tests', and then through a front with the habits of kplane's shared server.
 */

export let sandbox, replica, front, own, admin, owner, editor, reader, viewer, one, two;

export const subjectOf = (name: string) => ({ kind: 'ServiceAccount', namespace: 'people', name });
export const userOf = (name: string) => `system:serviceaccount:people:${name}`;

/** A new member of team-a. */
export async function member(name: string, role = name) {
  const account = { namespace: 'people', name };
  await createWithNamespace(sandbox.admin, SERVICE_ACCOUNTS, { metadata: account });
  expect((await admin.post('/tenants/team-a/members', { ...subjectOf(name), role })).status).toBe(201);
  const token = await tokenOf(sandbox.admin, account);
  const api = { ...apiAs(sandbox.url, token), token };
  await gainsAccess(api, 'team-a');
  return api;
}

export async function access(api, level: string, more = {}, plane = one) {
  const { status, body } = await api.post(`${plane.path}/access`, { level, ...more });
  expect([status, body.error]).toEqual([201, undefined]);
  return body;
}

/** The same access, through another replica. */
export function via({ url }, granted) {
  const [from, to] = [new URL(granted.cluster.server).host, new URL(url).host];
  const moved = (text) => text.replace(`//${from}`, `//${to}`);
  return {
    ...granted,
    kubeconfig: moved(granted.kubeconfig),
    cluster: { ...granted.cluster, server: moved(granted.cluster.server) },
  };
}

export const PROTOCOLS = ['HTTP/1.1', 'HTTP/2'];

/** Gives a way to use any access at the same replica over `protocol`. With HTTP/2 all of them share one connection. */
export function over(protocol: string, { cluster }) {
  if (protocol !== 'HTTP/2') return (granted) => granted;
  const ca = atob(cluster['certificate-authority-data']);
  let session;
  onTestFinished(() => session?.destroy());
  // The replica closes a connection that has been idle.
  const connection = () =>
    session && !session.closed ? session : (session = connect(new URL(cluster.server).origin, { ca }));
  return (granted) => ({ ...granted, connection });
}

/** Sends the path exactly as it is written. */
export function begin(
  { cluster, token, connection = undefined },
  path: string,
  { headers = {}, root = undefined, ...options } = {},
) {
  const { hostname, port, pathname } = new URL(cluster.server);
  const ca = atob(cluster['certificate-authority-data']);
  const sent = { ...(token && { Authorization: `Bearer ${token}` }), ...headers };
  if (connection) {
    const fields = Object.entries(sent).filter(([name]) => !/^(connection|transfer-encoding)$/i.test(name));
    const line = { ':method': options['method'] ?? 'GET', ':path': (root ?? pathname) + path };
    const stream = connection().request({ ...line, ...Object.fromEntries(fields) }, { endStream: false });
    endOnlyWhenWhole(stream);
    return stream;
  }
  return request({ hostname, port, ca, agent: false, path: (root ?? pathname) + path, headers: sent, ...options });
}

async function answerTo(outgoing) {
  const [got] = await once(outgoing, 'response');
  return got[':status'] ? Object.assign(outgoing, { statusCode: got[':status'], headers: got }) : got;
}

export async function ask(granted, path: string, { body = undefined, ...options } = {}) {
  const answer = await answerTo(begin(granted, path, options).end(body));
  const all = await text(answer);
  return {
    status: answer.statusCode,
    headers: answer.headers,
    text: all,
    body: all.startsWith('{') && JSON.parse(all),
  };
}

export async function watch(granted, path = '/api/v1/namespaces/default/configmaps') {
  const outgoing = begin(granted, `${path}?watch=true`).end();
  const answer = await answerTo(outgoing);
  expect(answer.statusCode).toBe(200);
  const stream = { text: '', isOpen: true, close: () => outgoing.destroy() };
  answer
    .on('data', (chunk) => (stream.text += chunk))
    .on('error', () => undefined)
    .on('close', () => (stream.isOpen = false));
  return stream;
}

/** A kubeconfig in the hands of a program that uses the Kubernetes client library. */
export function inLibrary(kubeconfig: string) {
  const config = new KubeConfig();
  config.loadFromString(kubeconfig);
  return config;
}

export const startReplica = (...flags: string[]) =>
  startInProcess(sandbox.kubeconfig, [
    '--allow-origin',
    own.url,
    '--explore-timeout=20',
    '--snapshot-store',
    join(sandbox.directory, 'snapshots'),
    ...flags,
  ]);

beforeAll(async () => {
  sandbox = await startSandbox('empty', { args: ['--explore-timeout=20', '--pipeline-issuer=https://ci.test'] });
  admin = sandbox.as('platform-admin');
  for (const name of ['team-a', 'team-b']) await admin.post('/tenants', { name });
  [owner, editor, reader, viewer] = await Promise.all(
    ['owner', 'editor', 'reader', 'viewer'].map((name) => member(name)),
  );
  [one, two] = await Promise.all([addControlPlane(admin, 'team-a', 'one'), addControlPlane(admin, 'team-b', 'two')]);

  const backend = await routerOf(sandbox.directory);
  front = await startFront(backend);
  own = await startOwnServer(backend.pki, front.serviceUrl);
  const spec = { endpoint: readKubeconfig(one.kubeconfig).cluster.server, externalEndpoint: own.url };
  await sandbox.admin.apply(ENDPOINTS, { metadata: { namespace: 'team-a', name: 'own' }, spec });
  await sandbox.admin.patch(
    CONTROL_PLANES,
    { namespace: 'team-a', name: 'one' },
    { spec: { endpointRef: { name: 'own' } } },
  );
  await waitUntil('the new URL', async () =>
    (await admin.get(`${one.path}/kubeconfig/info`)).body.server?.startsWith(own.url),
  );
  replica = await startReplica();
});
afterAll(async () => {
  await replica?.stop();
  own?.close();
  front?.close();
  await sandbox?.stop();
});
