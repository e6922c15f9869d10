import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { jsonFormat } from '@/lib/state';
import { USAGE_FORMAT } from '@/lib/access/usage';
import { Records } from '@/server/cluster/records';
import { access, admin, ask, one, owner, replica, sandbox, via } from './world';

describe('stored records', () => {
  test('after 200 bindings with very long names, a token request a second writes little', async () => {
    const granted = via(replica, await access(owner, 'admin', { name: 'long-names' }));
    const post = async (path, body) => {
      const options = { method: 'POST', headers: { 'Content-Type': 'application/json' }, body: JSON.stringify(body) };
      expect((await ask(granted, path, options)).status).toBe(201);
    };
    const requestToken = () => post('/api/v1/namespaces/default/serviceaccounts/busy/token', { spec: {} });
    await post('/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'busy' } });
    for (let index = 0; index < 200; index++)
      await post('/apis/rbac.authorization.k8s.io/v1/namespaces/default/rolebindings', {
        // JSON takes six bytes for each of these characters.
        metadata: { name: index + '\u0001'.repeat(600) },
        roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
      });
    await requestToken();
    await replica.services.usage.flush();

    const calls = vi.spyOn(replica.manager.service, 'revalidate');
    onTestFinished(() => calls.mockRestore());
    // A minute's worth, since a replica flushes every three seconds.
    for (let second = 1; second <= 60; second++) {
      await requestToken();
      if (second % 3 === 0) await replica.services.usage.flush();
    }
    const written = calls.mock.calls.filter(([{ path, body }]) => body && path.includes('/configmaps'));
    const bytes = Buffer.byteLength(written.map(([{ body }]) => JSON.stringify(body)).join(''));
    expect(bytes / written.length).toBeLessThan(10_000);
    expect(bytes).toBeLessThan(400_000);

    const [latest] = (await owner.get('/activity?namespace=team-a&source=kubectl')).body.items;
    expect(latest).toMatchObject({ action: 'created serviceaccounts/busy/token in default', count: 61 });
    const { credentials } = (await admin.get(`${one.path}/access`)).body;
    expect(credentials[0]).toMatchObject({ name: 'busy', via: 'a token of' });
  });

  test('a change that leaves the content as it is writes nothing, whatever the order of its keys', async () => {
    const schema = z.object({ a: z.number(), b: z.number() });
    const notes = new Records(sandbox.admin, jsonFormat({ record: 'note', version: '1' }, 'note', schema));
    await notes.create('same', { b: 2, a: 1 });
    const { metadata } = await notes.fetch('same');
    for (const change of [(note) => note, () => ({ b: 2, a: 1 })]) await notes.change('same', change);
    expect((await notes.fetch('same')).metadata.resourceVersion).toBe(metadata.resourceVersion);

    await notes.change('same', (note) => Object.assign(note, { a: 3 }));
    expect(await notes.read('same')).toEqual({ a: 3, b: 2 });
    await notes.remove('same');
  });

  test('a record that is too large is refused by its bytes, and the stored one stays', async () => {
    const notes = new Records(sandbox.admin, jsonFormat({ record: 'note', version: '1' }, 'text', z.string()));
    await notes.create('large', '語'.repeat(349_000));
    await expect(notes.change('large', (text) => text + '語'.repeat(1000))).rejects.toMatchObject({ code: 'TooLarge' });
    expect(await notes.read('large')).toHaveLength(349_000);
    await notes.remove('large');
  });

  test('an unreadable record is reported, and is neither taken for empty nor overwritten', async () => {
    const usage = new Records(sandbox.admin, USAGE_FORMAT);
    const empty = { downloads: [], credentials: [] };
    await usage.change(one.clusterPath, (stored = empty) => stored);
    await sandbox.admin.patch(CONFIG_MAPS, usage.ref(one.clusterPath), { data: { usage: '{' } });
    const reported = async () => JSON.stringify((await admin.get('/status')).body).includes(`usage-${one.clusterPath}`);
    await expect.poll(reported).toBe(true);

    for (const attempt of [() => usage.read(one.clusterPath), () => usage.change(one.clusterPath, () => empty)])
      await expect(attempt()).rejects.toMatchObject({ code: 'Unavailable' });
    expect((await sandbox.admin.get(CONFIG_MAPS, usage.ref(one.clusterPath))).data).toEqual({ usage: '{' });
    await usage.remove(one.clusterPath);
    await expect.poll(reported).toBe(false);
  });
});
