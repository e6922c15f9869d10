import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { CONFIG_MAPS, NAMESPACES, SECRETS } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { cp, refusal } from '../support/api';
import { addUnprovenFile } from '../support/stored';
import {
  admin,
  cli,
  descriptionsOf,
  editor,
  filesOf,
  platform,
  prod,
  restore,
  snapshot,
  snapshotsIn,
  store,
} from './world';

const KEY = { namespace: STATE_NAMESPACE, name: 'snapshot-key' };
const keyCheck = async () => (await admin.get('/status')).body.items.find(({ id }) => id === 'snapshot-key');
const listed = async () => (await editor.get(`${snapshotsIn('team-a')}?controlPlane=prod`)).body;

describe('the store', () => {
  test('no snapshot is taken until the key has been downloaded, but the key of an earlier release stays in use', async () => {
    const earlier = await platform.kube.get(SECRETS, KEY);
    await platform.kube.delete(SECRETS, KEY);
    const before = filesOf(prod);
    const waiting = expect.stringContaining('planedeck download-key');
    expect((await editor.post(`${prod.path}/snapshots`, {})).body.error).toMatchObject({ message: waiting });
    expect((await editor.patch(prod.path, { snapshotSchedule: { every: 3600, keep: 1 } })).status).toBe(200);
    onTestFinished(() => editor.patch(prod.path, { snapshotSchedule: null }));
    expect([await listed(), await keyCheck(), filesOf(prod)]).toMatchObject([
      { waiting },
      { level: 'failing' },
      before,
    ]);

    const file = join(platform.directory, 'downloaded.txt');
    expect((await cli(`download-key ${file}`)).stderr).toContain('admin');
    expect((await cli(`download-key ${file}`, admin)).stdout).toContain(`The key is in ${file}`);
    const made = atob((await platform.kube.get(SECRETS, KEY)).data.key);
    expect([readFileSync(file, 'utf8'), statSync(file).mode & 0o777]).toEqual([expect.stringContaining(made), 0o600]);
    expect([await keyCheck(), (await admin.get('/activity')).text]).toMatchObject([
      { level: 'ok' },
      expect.stringContaining('downloaded the key of the snapshots'),
    ]);
    const scheduled = async () => (await listed()).items.filter(({ purpose }) => purpose === 'scheduled');
    await expect.poll(scheduled).toMatchObject([{ complete: true }]);

    // As 8f244f6 left it.
    await platform.kube.patch(SECRETS, KEY, { data: { key: btoa(atob(earlier.data.key) + made), downloadedAt: null } });
    expect([await snapshot(prod), await keyCheck()]).toMatchObject([{ complete: true }, { level: 'warning' }]);
  });

  test('a snapshot whose record was lost is listed with its settings, and goes back to its control plane', async () => {
    const { id } = await snapshot(prod);
    await expect.poll(async () => (await descriptionsOf(prod)).map((each) => each.id)).toContain(id);
    await platform.kube.delete(CONFIG_MAPS, { namespace: STATE_NAMESPACE, name: `snapshot-${id}` });
    await expect
      .poll(async () => (await admin.get(`/stored-snapshots?q=${id}`)).body.items)
      .toMatchObject([
        { namespace: 'team-a', controlPlane: 'prod', isProven: true, settings: { deletionPolicy: 'Retain' } },
      ]);
    expect((await cli('stored-snapshots -n team-a', admin)).stdout).toMatch(RegExp(`${id} +team-a +prod .* Complete`));

    const { stdout, stderr } = await cli(`adopt-snapshot ${id} -n team-a --yes`, admin);
    expect([stdout, stderr]).toEqual([
      expect.stringContaining('team-a/prod'),
      expect.stringContaining('people/editor gains'),
    ]);
    expect(await restore(prod, { id }, { dryRun: true })).toMatchObject({ phase: 'Succeeded' });
    expect((await editor.delete(snapshotsIn('team-a', id))).status).toBe(200);
    expect(filesOf(prod).filter((name) => name.startsWith(id))).toEqual([]);
  });

  test('a file that was made with only the recipient is unproven, and brings no access with it', async () => {
    const forge = (lines) => addUnprovenFile(admin, store, prod.clusterPath, { lines });
    const typeOf = (kind, plural) => ({ type: { group: '', version: 'v1', kind, plural, scope: 'Namespaced' } });
    const objectOf = (kind, name, more = {}) => ({
      apiVersion: 'v1',
      kind,
      metadata: { namespace: 'default', name },
      ...more,
    });
    const lines = [
      typeOf('ConfigMap', 'configmaps'),
      objectOf('ConfigMap', 'harmless'),
      typeOf('Secret', 'secrets'),
      objectOf('Secret', 'way-in', { type: 'kubernetes.io/service-account-token' }),
    ];
    const [cutShort, id] = [
      await forge(lines),
      await forge([...lines, { end: { objects: 2, skipped: [], oneMoment: true } }]),
    ];
    expect((await admin.get(`/stored-snapshots?q=${id}`)).body.items).toMatchObject([
      { namespace: 'team-a', isProven: false },
    ]);

    await platform.kube.create(NAMESPACES, { metadata: { name: 'heirs' } });
    const adopt = (which) => admin.post(`/stored-snapshots/${which}/adopt`, { namespace: 'heirs' });
    expect((await adopt(cutShort)).body.error.message).toContain('cut short');
    expect((await adopt(id)).body).toMatchObject({ id, keptUntil: expect.any(String) });
    expect((await admin.get(snapshotsIn('heirs'))).body.items).toMatchObject([{ id, objects: 1 }]);
    expect(refusal(await editor.post(`${prod.path}/restores`, { snapshot: id }))[1]).toBe('NotFound');
    expect((await restore(prod, { id }, { dryRun: true })).changes).toMatchObject([{ name: 'harmless' }]);
    expect(
      (await admin.post(`${cp('heirs')}?dryRun=true`, { name: 'copy', fromSnapshot: id })).body.error,
    ).toBeUndefined();
  });
});
