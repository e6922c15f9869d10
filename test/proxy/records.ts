import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { jsonFormat } from '@/lib/state';
import { USAGE_FORMAT } from '@/lib/access/usage';
import { Records } from '@/server/cluster/records';
import { requestScope } from '@/server/process/request-scope';
import { access, admin, ask, one, owner, replica, sandbox, via } from './world';

const CONFIG = '/api/v1/namespaces/default/configmaps';
const actions = async (query = '') =>
  (await owner.get(`/activity?namespace=team-a&limit=200&${query}`)).body.items.map(({ action }) => action);

describe('stored records', () => {
  test('a flood of writes pushes nothing else out, and costs the management cluster no call for each', async () => {
    const granted = via(replica, await access(owner, 'admin', { name: 'flood' }, one));
    const headers = { 'Content-Type': 'application/json' };
    const create = (name) =>
      ask(granted, `${CONFIG}?dryRun=All`, { method: 'POST', headers, body: JSON.stringify({ metadata: { name } }) });
    await ask(granted, CONFIG, {
      method: 'POST',
      headers,
      body: JSON.stringify({ metadata: { name: 'before-flood' } }),
    });
    await ask(granted, `${CONFIG}/before-flood`, { method: 'DELETE' });
    await create('warm');
    const { service } = replica.manager;
    const revalidate = service.revalidate.bind(service);
    // The monitor of the shared server reads a kubeconfig on its own timer, outside any request.
    const forRequests = [];
    const calls = vi.spyOn(service, 'revalidate').mockImplementation((call, ...rest) => {
      if (requestScope.getStore()) forRequests.push(call.path);
      return revalidate(call, ...rest);
    });
    onTestFinished(() => calls.mockRestore());
    for (let index = 0; index < 220; index++) expect((await create(`flood-${index}`)).status).toBe(201);

    await expect.poll(async () => (await actions())[0]).toContain('flood-219');
    const first = (await owner.get('/activity?namespace=team-a&limit=200')).body;
    expect(await actions(`cursor=${first.next}`)).toEqual(
      expect.arrayContaining(['made the admin token flood', 'deleted configmaps/before-flood in default']),
    );
    const paths = calls.mock.calls.map(([{ path }]) => path);
    expect(forRequests.filter((path) => /kubeconfig|claim-|review|controlplanes\//.test(path))).toEqual([]);
    expect(paths.filter((path) => path.includes('kubectl-activity')).length).toBeLessThan(110);
  });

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
