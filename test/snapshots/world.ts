import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect } from 'vitest';
import { SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { createWithNamespace } from '@/server/kube/create';
import { Documents } from '@/server/snapshots/storage/documents';
import { folderStore } from '@/server/snapshots/storage/folder';
import { SnapshotKey } from '@/server/snapshots/storage/keys';
import { apiAs, cp } from '../support/api';
import { tokenOf } from '../support/chart';
import { runCli } from '../support/cli';
import { gainsAccess } from '../support/eventually';
import { startForeignControllers } from '../support/foreign-controllers';
import { addControlPlane } from '../support/inside';
import { clientFor } from '../support/kube';
import { startPlatform } from '../support/platform';

/* A Planedeck that keeps snapshots in a folder, two tenants, and the control plane team-a/prod. */

export let platform, store, admin, owner, editor, reader, stranger, prod;

async function member(name, role, tenant) {
  const account = { namespace: 'people', name };
  await createWithNamespace(platform.kube, SERVICE_ACCOUNTS, { metadata: account });
  expect((await admin.post(`/tenants/${tenant}/members`, { kind: 'ServiceAccount', ...account, role })).status).toBe(
    201,
  );
  const token = await tokenOf(platform.kube, account);
  const api = { ...apiAs(platform.url, token), token };
  await gainsAccess(api, tenant);
  return api;
}

export const serve = (args = [], env = {}) => platform.serve(['--snapshot-store', store, ...args], env);
export const cli = (line: string, { token } = editor) =>
  runCli([...line.split(' '), '--server', platform.url, '--token', token]);
export const snapshotsIn = (namespace, id = '') => `/namespaces/${namespace}/snapshots${id && `/${id}`}`;
export const filesOf = ({ clusterPath }) =>
  existsSync(join(store, clusterPath)) ? readdirSync(join(store, clusterPath)) : [];

/** What the store says of the snapshots on a control plane's path. */
export async function descriptionsOf({ clusterPath }) {
  const documents = new Documents(folderStore(store), () =>
    new SnapshotKey({ service: platform.kube, config: {} }).existing(),
  );
  const [installation] = readdirSync(join(store, '_snapshots'));
  return Object.values((await documents.read(`_snapshots/${installation}/${clusterPath}`))?.snapshots ?? {});
}

/** Resolves to a job once it has ended. */
export async function ended(path: string, api = admin) {
  await expect.poll(async () => (await api.get(path)).body.phase, { timeout: 150_000 }).toMatch(/Succeeded|Failed/);
  return (await api.get(path)).body;
}

const controllers = new Map<string, ReturnType<typeof startForeignControllers>>();

/** Gives a control plane a controller manager that Planedeck cannot pause, unless it has one. */
export async function withControllers(plane) {
  if (!controllers.has(plane.clusterPath))
    controllers.set(plane.clusterPath, startForeignControllers(plane.kubeconfig));
  await controllers.get(plane.clusterPath);
  return plane;
}

export async function stopControllers(...planes) {
  for (const { clusterPath } of planes.filter(Boolean)) {
    await (await controllers.get(clusterPath))?.stop();
    controllers.delete(clusterPath);
  }
}

/** A restore that writes always has live controllers beside it. */
export async function begin(plane, kind: string, body = {}, api = admin, query = '') {
  if (kind === 'restores' && !body.dryRun) await withControllers(plane);
  const reply = await api.post(`${plane.path}/${kind}${query}`, body);
  expect([reply.status, reply.body.error]).toEqual([202, undefined]);
  return kind === 'restores'
    ? `${plane.path}/restores/${reply.body.id}`
    : snapshotsIn(plane.path.split('/')[2], reply.body.id);
}

export const snapshot = async (plane, body = {}) => ended(await begin(plane, 'snapshots', body));
export const restore = async (plane, { id }, more = {}) =>
  ended(await begin(plane, 'restores', { snapshot: id, ...more }));

/** A way into a control plane that the operator has made Ready. */
export async function enter(namespace, name) {
  const path = cp(namespace, name);
  await expect.poll(async () => (await admin.get(`${path}/kubeconfig`)).status, { timeout: 150_000 }).toBe(200);
  const kubeconfig = (await admin.get(`${path}/kubeconfig`)).text;
  return { path, kubeconfig, client: clientFor(kubeconfig), clusterPath: (await admin.get(path)).body.clusterPath };
}

beforeAll(async () => {
  platform = await startPlatform();
  store = join(platform.directory, 'store');
  await serve();
  admin = { ...apiAs(platform.url, platform.adminToken), token: platform.adminToken };
  for (const name of ['team-a', 'team-b']) await admin.post('/tenants', { name });
  [owner, editor, reader] = await Promise.all(
    ['owner', 'editor', 'reader'].map((role) => member(role, role, 'team-a')),
  );
  stranger = await member('stranger', 'owner', 'team-b');
  prod = await withControllers(await addControlPlane(admin, 'team-a', 'prod'));
});
afterAll(async () => {
  await stopControllers(...[...controllers.keys()].map((clusterPath) => ({ clusterPath })));
  await platform?.stop();
});
