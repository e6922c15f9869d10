import { once } from 'node:events';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { VALIDATING_WEBHOOKS } from '@/lib/admission/configuration';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { ignoring } from '@/server/kube/errors';
import { mapAtOnce } from '@/server/process/timing';
import { apiAs, cp } from '../support/api';
import { startDashboard } from '../support/cli';
import { addControlPlane } from '../support/inside';
import { admin, begin, cli, ended, platform, restore, snapshot, stopControllers, store, stranger } from './world';

const OBJECTS = 200;
/** A webhook's backend that takes every connection and never answers. */
const silent = createServer((socket) => socket.on('error', () => undefined).unref());
let one, two, sibling, saved, first, second;

const idOf = (path: string) => path.split('/').at(-1);
const errorOf = async (pending) => (await pending).body.error;
const countIn = async ({ client }) =>
  (await client.list(CONFIG_MAPS, { namespace: 'bulk' })).items.filter(({ metadata }) =>
    metadata.name.startsWith('item-'),
  ).length;
const jobs = async (api = admin) => (await api.get('/jobs')).body.items;
const move = (more = {}) => admin.post(`${one.path}/move`, { namespace: 'shop-quick', ...more });

/** Starts a restore of which every write hangs, and resolves once it is writing. */
async function hangingRestore(plane) {
  const webhook = {
    name: 'hangs.example.com',
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy: 'Ignore',
    timeoutSeconds: 30,
    clientConfig: { url: `https://127.0.0.1:${silent.address().port}` },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'bulk' } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['configmaps'] }],
  };
  await plane.client
    .create(VALIDATING_WEBHOOKS, { metadata: { name: 'hangs' }, webhooks: [webhook] })
    .catch(ignoring(409));
  const path = await begin(plane, 'restores', { snapshot: saved.id, namespaces: ['bulk'] });
  await expect.poll(async () => (await admin.get(path)).body.undo, { timeout: 60_000 }).toBeDefined();
  return path;
}

describe('cancelling', () => {
  afterAll(() => void silent.close());

  test("a project whose two restores hang does not hold up its sibling's", async () => {
    await once(silent.listen(0, '127.0.0.1'), 'listening');
    await admin.post('/tenants', { name: 'shop' });
    for (const name of ['shop-slow', 'shop-quick']) await admin.post('/tenants', { name, parent: 'shop' });
    [one, two, sibling] = await Promise.all([
      addControlPlane(admin, 'shop-slow', 'one'),
      addControlPlane(admin, 'shop-slow', 'two'),
      addControlPlane(admin, 'shop-quick', 'sibling'),
    ]);
    await one.client.create(NAMESPACES, { metadata: { name: 'bulk' } });
    const names = Array.from({ length: OBJECTS }, (_, index) => `item-${index}`);
    await mapAtOnce(8, names, (name) => one.client.create(CONFIG_MAPS, { metadata: { namespace: 'bulk', name } }));
    saved = await snapshot(one);
    await one.client.request({ method: 'DELETE', path: '/api/v1/namespaces/bulk/configmaps', timeoutMs: 120_000 });

    [first, second] = await Promise.all([one, two].map(hangingRestore));
    expect(await restore(sibling, await snapshot(sibling))).toMatchObject({ phase: 'Succeeded' });
    for (const path of [first, second]) expect((await admin.get(path)).body.phase).toBe('Running');
  }, 360_000);

  test('a move and a rotation name the restore that is writing, and the way on', async () => {
    const { blockers } = (await move({ dryRun: true })).body;
    expect(blockers).toMatchObject([
      {
        code: 'JobRunning',
        subjects: [`restore ${idOf(first)} on ${one.clusterPath}`],
        remedy: expect.stringContaining('planedeck cancel'),
      },
    ]);
    expect(await errorOf(move())).toMatchObject({ message: expect.stringContaining(idOf(first)) });
    expect(await errorOf(admin.post(`${one.path}/rotate`))).toMatchObject({
      code: 'JobRunning',
      message: expect.stringContaining(`The restore ${idOf(first)} is acting`),
    });
  });

  test("another tenant neither sees nor cancels a tenant's jobs", async () => {
    expect((await jobs()).map(({ id }) => id)).toEqual(expect.arrayContaining([first, second].map(idOf)));
    expect(await jobs(stranger)).toEqual([]);
    expect((await stranger.delete(`/jobs/${idOf(first)}`)).status).toBe(404);
    expect((await stranger.delete(first)).status).toBe(403);
  });

  test('a waiting job is cancelled without its turn, and a hanging one at once', async () => {
    const waiting = await begin(one, 'snapshots');
    expect(await jobs()).toContainEqual(expect.objectContaining({ id: idOf(waiting), state: 'Waiting' }));
    expect((await admin.delete(`/jobs/${idOf(waiting)}`)).body.outcome).toBe('It was cancelled. Nothing was changed.');
    expect((await admin.get(first)).body.phase).toBe('Running');

    const { body } = await admin.delete(first);
    expect(body).toMatchObject({
      phase: 'Failed',
      error: expect.stringMatching(/cancelled\. Part of it was restored/),
    });
    expect(body.error).toContain(`restore the snapshot ${body.undo} with prune`);
    expect(await countIn(one)).toBeLessThan(OBJECTS);
    expect((await admin.delete(first)).body).toEqual(body);

    expect((await cli('jobs -n shop-slow', admin)).stdout).toMatch(RegExp(`${idOf(second)} +restore +Running`));
    expect((await cli(`cancel ${idOf(second)}`, admin)).stdout).toContain('Part of it was restored');
    expect((await admin.get('/activity?namespace=shop-slow')).text).toContain(`cancelled the restore ${idOf(second)}`);

    await one.client.delete(VALIDATING_WEBHOOKS, { name: 'hangs' });
    expect(await restore(one, saved)).toMatchObject({ phase: 'Succeeded' });
    expect(await countIn(one)).toBe(OBJECTS);
  });

  test("a replica that does not run a job lists it and cancels it, which frees the job's path", async () => {
    const flags = {
      kubeconfig: join(platform.directory, 'service.kubeconfig'),
      'snapshot-store': store,
      'shared-api-url': platform.sharedApiUrl,
      'external-api-url': platform.sharedApiUrl,
    };
    const path = await hangingRestore(two);
    const replica = await startDashboard(['serve', ...Object.entries(flags).map(([key, to]) => `--${key}=${to}`)]);
    onTestFinished(() => replica.stop());
    const elsewhere = apiAs(replica.url, platform.adminToken);
    await expect.poll(() => jobs(elsewhere)).toMatchObject([{ id: idOf(path), kind: 'restore', state: 'Running' }]);

    const { outcome } = (await elsewhere.delete(`/jobs/${idOf(path)}`)).body;
    expect(outcome).toMatch(/cancelled\. Part of it was restored/);
    expect(await ended(path)).toMatchObject({ phase: 'Failed', error: outcome });
    expect(await jobs(elsewhere)).toEqual([]);
    expect(await snapshot(two)).toMatchObject({ phase: 'Succeeded' });
  }, 120_000);

  test('a move that hangs holds its path, and can be cancelled and abandoned while it runs', async () => {
    await stopControllers(one, two, sibling);
    // Only the move's own write waits for this webhook, since a dry run is not sent to it.
    const webhook = {
      name: 'hangs.example.com',
      admissionReviewVersions: ['v1'],
      sideEffects: 'None',
      timeoutSeconds: 2,
      clientConfig: { url: `https://127.0.0.1:${silent.address().port}` },
      matchConditions: [{ name: 'real', expression: '!request.dryRun' }],
      rules: [{ apiGroups: ['*'], apiVersions: ['*'], operations: ['CREATE'], resources: [CONTROL_PLANES.plural] }],
    };
    await platform.kube.create(VALIDATING_WEBHOOKS, { metadata: { name: 'hangs' }, webhooks: [webhook] });
    const { id } = (await move()).body;
    const phase = async () => (await admin.get(`/migrations/${id}`)).body.phase;
    const expectHeld = async () => {
      const asks = { snapshots: {}, restores: { snapshot: saved.id }, rotate: undefined };
      for (const [route, body] of Object.entries(asks))
        expect((await errorOf(admin.post(`${one.path}/${route}`, body))).code, route).toBe('MigrationInProgress');
    };
    await expect.poll(jobs).toContainEqual(expect.objectContaining({ id, kind: 'move', state: 'Running' }));
    await expectHeld();
    expect(await snapshot(sibling)).toMatchObject({ phase: 'Succeeded' });

    expect((await admin.delete(`/jobs/${id}`)).body.outcome).toContain('It stays Interrupted');
    expect((await admin.get(`/migrations/${id}`)).body).toMatchObject({
      phase: 'Interrupted',
      error: expect.stringContaining('It was cancelled by'),
    });
    await expectHeld();

    expect((await admin.post(`/migrations/${id}/resume`, {})).body.phase).toBe('Running');
    expect((await admin.post(`/migrations/${id}/abandon`)).body.phase).toBe('Abandoned');
    await platform.kube.delete(VALIDATING_WEBHOOKS, { name: 'hangs' });
    await admin.post(`/migrations/${id}/resume`, {});
    await expect.poll(phase, { timeout: 120_000 }).toBe('Succeeded');
    const moved = { path: cp('shop-quick', 'one') };
    expect(await ended(await begin(moved, 'snapshots'))).toMatchObject({ phase: 'Succeeded' });
  }, 240_000);
});
