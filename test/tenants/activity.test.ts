import { beforeAll, describe, expect, test } from 'vitest';
import { ActivityRecords } from '@/server/cluster/activity-log';
import { waitUntil } from '@/server/process/timing';
import { cp } from '../support/api';
import { logged } from '../support/app';
import { full, issueKubeconfig, kube, names, olga, pete, user, useWorld } from './world';

useWorld();
beforeAll(async () => {
  await olga.patch('/tenants/pay', { quota: 3 });
  await olga.post('/tenants/acme/members', { ...user('eddy'), role: 'editor' });
  await issueKubeconfig();
  const download = () => full.as('eddy').get(`${cp('pay', 'dev')}/kubeconfig`);
  await waitUntil("eddy's download", async () => (await download()).status === 200);
});

describe('activity', () => {
  const lines = async (api, query) =>
    (await api.get(`/activity?${query}`)).body.items.map((each) => `${each.user} ${each.action}`);

  test('has every change and download, and no dry run, preview or refusal', async () => {
    await pete.post('/name-previews', { namespace: 'pay', name: 'dev' });
    await pete.patch(`${cp('pay', 'dev')}?dryRun=true`, { labels: { a: 'b' } });
    await pete.patch(cp('pay', 'dev'), { className: 'absent' });
    await pete.get(`${cp('pay', 'dev')}/kubeconfig/info`);
    await pete.post(`${cp('pay', 'dev')}/registrations`, { name: 'extra', services: ['Scheduler'] });
    expect((await pete.get(`${cp('p%61y', '%64ev')}/kubeconfig`)).status).toBe(200);
    expect(await lines(pete, 'namespace=pay&controlPlane=dev')).toEqual([
      'pete downloaded the kubeconfig',
      'pete created the Registration extra',
      'eddy downloaded the kubeconfig',
      'olga created the control plane dev',
    ]);
    expect(logged.text).toMatch(/activity.*eddy.*downloaded the kubeconfig.*pay.*dev/);
  });

  test('is shown only for their own namespaces, and members only to those who may list them', async () => {
    await pete.post('/tenants/pay/members', { ...user('vera'), role: 'viewer' });
    await expect.poll(() => lines(pete, '')).toContain('pete gave the user vera the role viewer');
    expect((await pete.get('/activity')).text).not.toMatch(/acme|search|globex/);
    await expect.poll(() => names(full.as('vera'))).toContain('pay');
    const seen = await lines(full.as('vera'), 'namespace=pay');
    expect(seen).toContain('olga set the quota of pay to 3');
    expect(seen.join()).not.toContain('role');
  });

  test('without a store it has pages and a CSV too, and says how far back it goes', async () => {
    const whole = (await pete.get('/activity?namespace=pay')).body;
    const first = (await pete.get('/activity?namespace=pay&limit=2')).body;
    const rest = (await pete.get(`/activity?namespace=pay&cursor=${first.next}`)).body;
    expect([[...first.items, ...rest.items], rest.next]).toEqual([whole.items, undefined]);
    expect([first.oldestAt, first.retention]).toEqual([whole.items.at(-1).at, undefined]);
    expect((await pete.get('/activity.csv?user=eddy&action=download')).text).toMatch(
      /^time,.*\r\n[^,]+,eddy,downloaded the kubeconfig,pay,dev,planedeck,.*\r\n$/,
    );
  });

  test('replicas that write and move activity at once lose no entry and count none twice', async () => {
    const write = async (user) => {
      const records = new ActivityRecords(kube, 'kubectl');
      for (let index = 0; index < 40; index++) {
        const action = `${index % 20} ${'x'.repeat(300)}`;
        await records.append('racing', { at: new Date().toISOString(), user, action, request: '' });
      }
    };
    await Promise.all(['ada', 'bob', 'cy'].map(write));
    const records = new ActivityRecords(kube, 'kubectl');
    const entries = await records.read('racing');
    expect(entries.map(({ count }) => count)).toEqual(Array(60).fill(2));

    await records.carry('racing', 'relinked');
    expect([await records.read('racing'), await records.read('relinked')]).toEqual([[], entries]);
  });
});
