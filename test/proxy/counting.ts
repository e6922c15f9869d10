import { describe, expect, onTestFinished, test } from 'vitest';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { recordRef } from '@/lib/state';
import { SHARD_FORMAT, shardOf, shardsOf } from '@/lib/usage/record';
import { refusal } from '../support/api';
import { access, admin, ask, owner, replica, sandbox, startReplica, two, via, viewer } from './world';

const rowOf = async (api, namespace) => (await api.get(`/usage?namespace=${namespace}`)).body.items[0];

describe('usage', () => {
  test('requests and errors of every replica add up, and one that stops stores its own', async () => {
    const granted = await access(admin, 'view');
    const stopping = await startReplica();
    onTestFinished(() => stopping.stop());
    const counts = async () => {
      const { requests, errors } = await rowOf(admin, 'team-a');
      return { requests, errors };
    };
    for (const each of [replica, stopping]) {
      expect((await ask(via(each, granted), '/api/v1/namespaces/default')).status).toBe(200);
      expect((await ask(via(each, granted), '/api/v1/namespaces/none')).status).toBe(404);
      expect((await ask(via(each, granted), '/api/v1/secrets')).status).toBe(403);
    }
    await stopping.stop();
    await replica.services.usageHistory.flush();
    await expect.poll(counts).toEqual({ requests: 6, errors: 4 });

    const { items, days, totals } = (await admin.get('/usage?namespace=team-a')).body;
    expect(items).toMatchObject([{ name: 'one', deleted: false, countedAt: expect.any(String) }]);
    expect([days.length, days[0].requests, totals.controlPlanes]).toEqual([30, null, 1]);
  });

  test("a write shows in its control plane's size, and in its tenant's", async () => {
    const data = { filler: 'x'.repeat(500_000) };
    const post = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ metadata: { name: 'large' }, data }),
    };
    const [granted, path] = [await access(admin, 'admin', {}, two), '/api/v1/namespaces/default/configmaps'];
    expect((await ask(granted, path, post)).status).toBe(201);
    onTestFinished(async () => void (await ask(granted, `${path}/large`, { method: 'DELETE' })));
    await expect.poll(async () => (await rowOf(admin, 'team-b')).bytes, { timeout: 90_000 }).toBeGreaterThan(500_000);
    const [first] = (await admin.get('/usage?groupBy=tenant')).body.items;
    expect(first).toMatchObject({ name: 'team-b', unmeasured: 0, measuredAt: expect.any(String) });
  });

  test('a member gets only their own rows, sums, cost centres and CSV', async () => {
    await admin.patch('/tenants/team-a/details', { costCentre: '=1+1' });
    await admin.patch('/tenants/team-b/details', { costCentre: 'theirs' });
    const centres = async (api) =>
      (await api.get('/usage?groupBy=costCentre&sort=name')).body.items.map(({ name }) => name);
    await expect.poll(() => centres(admin)).toEqual(['=1+1', 'theirs']);
    expect(await centres(viewer)).toEqual(['=1+1']);

    const { items, totals, days } = (await viewer.get('/usage')).body;
    expect(items).toMatchObject([{ namespace: 'team-a', name: 'one', requests: totals.requests }]);
    expect(days.reduce((sum, { requests }) => sum + requests, 0)).toBe(totals.requests);
    expect((await viewer.get('/usage?costCentre=theirs')).body).toMatchObject({ total: 0, totals: { requests: null } });
    expect(refusal(await viewer.get('/usage.csv?namespace=team-b'))).toEqual([403, 'Forbidden', 'namespace']);
    expect((await viewer.get('/usage.csv')).text).toMatch(
      /^name,tenant,cost centre,.*\r\none,team-a,'=1\+1,false,.*\r\n$/,
    );
  });

  test('a record that cannot be read gives unknown figures, and only to its own tenants', async () => {
    await expect.poll(async () => (await rowOf(admin, 'team-b')).requests).toBeGreaterThan(0);
    // Tenants share records, and these two share most of theirs.
    const theirsAlone = shardsOf('team-b').find((id) => !shardsOf('team-a').includes(id));
    const ref = recordRef(SHARD_FORMAT, theirsAlone);
    const { metadata } = await sandbox.admin.get(CONFIG_MAPS, recordRef(SHARD_FORMAT, shardOf('team-b', 'two')));
    const annotations = { 'planedeck.dev/format-version': '99' };
    await sandbox.admin.create(CONFIG_MAPS, { metadata: { ...ref, labels: metadata.labels, annotations } });
    onTestFinished(() => sandbox.admin.delete(CONFIG_MAPS, ref));
    await expect.poll(() => rowOf(admin, 'team-b')).toMatchObject({ requests: null, errors: null, hours: null });
    expect([(await admin.get('/usage')).body.incomplete, (await owner.get('/usage')).body.incomplete]).toEqual([
      true,
      false,
    ]);
  });
});
