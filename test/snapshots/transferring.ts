import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, CRDS, NAMESPACES, resource, resourcePath } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { cp } from '../support/api';
import { addControlPlane } from '../support/inside';
import { checkReply } from '../support/replies';
import {
  admin,
  cli,
  editor,
  filesOf,
  platform,
  prod,
  reader,
  restore,
  stopControllers,
  snapshot,
  snapshotsIn,
  store,
  stranger,
} from './world';

const NESTS = resource('example.org/v1', 'Nest', 'nests');
const note = { metadata: { namespace: 'default', name: 'travelling' }, data: { text: 'é😀' } };
const alice = bindRole('view', { kind: 'User', name: 'travelling-alice' });
let source, saved, file, uploads;

const request = (path: string, { token }, init = {}) =>
  fetch(`${platform.url}/api/v1${path}`, { headers: { Authorization: `Bearer ${token}` }, duplex: 'half', ...init });
const download = (namespace, { id }, api) => request(`${snapshotsIn(namespace, id)}/file`, api);

async function upload(body, api = stranger, signal = undefined) {
  const path = '/namespaces/team-b/snapshot-files';
  const response = await request(path, api, { method: 'POST', body, signal });
  const reply = await response.json();
  checkReply('POST', path, response.status, reply);
  return { status: response.status, ...reply };
}

/** The records and the files of uploads, whole or not. */
async function leftBehind() {
  const { items } = await platform.kube.list(CONFIG_MAPS, { namespace: STATE_NAMESPACE });
  return [...items.filter(({ data }) => data?.journal?.includes('"purpose":"uploaded"')), ...filesOf(uploads)];
}

describe('transferring', () => {
  test('a download is for the admin level, and one of a damaged file gives nothing', async () => {
    const { metadata } = await platform.kube.get(NAMESPACES, { name: 'team-b' });
    uploads = { clusterPath: `uploads.${metadata.uid}` };
    source = await addControlPlane(admin, 'team-a', 'source', { deletionPolicy: 'Destroy' });
    await source.client.create(CONFIG_MAPS, note);
    await source.client.create(CLUSTER_ROLE_BINDINGS, alice);
    saved = await snapshot(source);
    file = Buffer.from(await (await download('team-a', saved, editor)).arrayBuffer());
    expect(String(gunzipSync(file))).toContain('é😀');
    for (const api of [reader, stranger]) expect((await download('team-a', saved, api)).status).toBe(403);
    expect((await download('team-b', saved, stranger)).status).toBe(404);
    expect((await admin.get('/activity?namespace=team-a')).text).toContain(`downloaded the snapshot ${saved.id}`);

    const stored = join(store, source.clusterPath, `${saved.id}.jsonl.gz.age`);
    const whole = readFileSync(stored);
    writeFileSync(stored, whole.subarray(0, -1));
    const refused = await cli(`download-snapshot ${saved.id} ${join(platform.directory, 'never.gz')}`);
    writeFileSync(stored, whole);
    expect(refused).toMatchObject({ code: 5, stderr: expect.stringContaining('file is damaged') });
    expect(readdirSync(platform.directory).join()).not.toContain('never');
  });

  test('an upload that is refused or broken off leaves nothing, and a tenant sends one at a time', async () => {
    const text = String(gunzipSync(file));
    expect((await upload(file, editor)).status).toBe(403);
    expect(await upload(gzipSync(text.replace('"name":"travelling"', '"name":".."')))).toMatchObject({
      status: 422,
      error: { message: expect.stringMatching(/^Line \d+ .* metadata\.name/) },
    });
    expect((await upload(file.subarray(0, -20))).error.message).toContain('cut short');
    expect(await leftBehind()).toEqual([]);

    const sender = new AbortController();
    const half = new ReadableStream({ start: (stream) => stream.enqueue(Buffer.from(text.slice(0, 2000))) });
    const hanging = upload(half, stranger, sender.signal).catch((error) => error.name);
    await expect.poll(() => filesOf(uploads).join()).toContain('.partial');
    expect((await upload(file, admin)).status).toBe(429);
    expect((await stranger.get(`${snapshotsIn('team-b')}?uploaded=true`)).body.items).toEqual([]);
    sender.abort();
    expect(await hanging).toBe('AbortError');
    await expect.poll(leftBehind).toEqual([]);
  });

  test('a file goes from one tenant to another, where it is cloned and restored without its people', async () => {
    const path = join(platform.directory, 'source.jsonl.gz');
    expect(await cli(`download-snapshot ${saved.id} ${path}`)).toMatchObject({ code: 0 });
    expect([statSync(path).mode & 0o777, readFileSync(path).equals(file)]).toEqual([0o600, true]);
    const sent = await cli(`upload-snapshot ${path} -o json`, stranger);
    expect(sent.stderr).toContain('travelling-alice: They give users or groups access');
    const uploaded = JSON.parse(sent.stdout);
    const { id } = uploaded;
    expect(uploaded).toMatchObject({ namespace: 'team-b', controlPlane: '', clusterPath: '', complete: true });
    expect(id).not.toBe(saved.id);
    expect((await cli('uploads', stranger)).stdout).toContain(id);
    expect((await admin.get('/activity?namespace=team-b')).text).toContain(`uploaded the snapshot ${id}`);
    expect(String(gunzipSync(await (await download('team-b', uploaded, stranger)).arrayBuffer()))).not.toMatch(
      new RegExp(`travelling-alice|${source.clusterPath}"`),
    );

    // The file names team-a's control plane, which gives team-a nothing.
    expect((await editor.get(snapshotsIn('team-a'))).text).not.toContain(id);
    expect((await editor.post(`${prod.path}/restores`, { snapshot: id, dryRun: true })).status).toBe(404);
    expect((await editor.post(cp('team-a'), { name: 'stolen', fromSnapshot: id })).status).toBe(404);

    const clone = await addControlPlane(stranger, 'team-b', 'arrived', { fromSnapshot: id, deletionPolicy: 'Destroy' });
    expect(await clone.client.get(CLUSTER_ROLE_BINDINGS, alice.metadata)).toBeUndefined();
    await clone.client.delete(CONFIG_MAPS, note.metadata);
    expect(await restore(clone, uploaded)).toMatchObject({ complete: true, counts: { create: 1 } });
    await stopControllers(clone);
    expect((await clone.client.get(CONFIG_MAPS, note.metadata)).data).toEqual(note.data);

    expect(await cli(`delete-upload ${id}`, stranger)).toMatchObject({ code: 0 });
    expect([await leftBehind(), existsSync(path)]).toEqual([[], true]);
    expect((await admin.delete(`${clone.path}?eraseSnapshots=true`)).status).toBe(200);
  });

  test('an object that is nested 4,500 deep is named by a partial snapshot, and prune leaves it', async () => {
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    await source.client.create(CRDS, {
      metadata: { name: 'nests.example.org' },
      spec: {
        group: NESTS.group,
        scope: 'Cluster',
        names: { kind: NESTS.kind, plural: NESTS.plural },
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    await expect.poll(() => source.client.create(NESTS, { metadata: { name: 'flat' } })).toBeDefined();
    const spec = `${'{"a":'.repeat(4_500)}1${'}'.repeat(4_500)}`;
    await source.client.request({
      method: 'POST',
      path: resourcePath(NESTS),
      body: `{"apiVersion":"example.org/v1","kind":"Nest","metadata":{"name":"deep"},"spec":${spec}}`,
      codec: { parse: String, stringify: String },
    });

    const partial = await snapshot(source);
    expect(partial).toMatchObject({
      phase: 'Succeeded',
      complete: false,
      objects: saved.objects + 2,
      skipped: [{ type: 'nests.example.org', name: 'deep', reason: expect.stringContaining('nested more than') }],
    });
    expect(await restore(source, partial, { prune: true })).toMatchObject({
      phase: 'Succeeded',
      counts: { remove: 0 },
    });
    expect((await source.client.get(NESTS, { name: 'deep' }))?.metadata.name).toBe('deep');
    expect((await admin.delete(`${source.path}?eraseSnapshots=true`)).status).toBe(200);
    // The next topics count the tenants' snapshots.
    for (const namespace of ['team-a', 'team-b'])
      await expect.poll(async () => (await admin.get(snapshotsIn(namespace))).text).not.toMatch(/"(source|arrived)"/);
  });
});
