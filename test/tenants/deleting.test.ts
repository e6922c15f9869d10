import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { waitUntil } from '@/server/process/timing';
import { beforeAll, describe, expect, test } from 'vitest';
import { cp, refusal } from '../support/api';
import { addTenant } from '../support/kube';
import {
  admin,
  can,
  effectsOf,
  full,
  kube,
  limitIn,
  made,
  names,
  olga,
  recordOf,
  rewrite,
  storedTree,
  user,
  useWorld,
} from './world';

useWorld();
beforeAll(async () => {
  await olga.patch('/tenants/pay', { quota: 3 });
  await olga.post(cp('pay'), { name: 'second' });
  await waitUntil('both control planes', async () => (await olga.get('/tenants/pay')).body.controlPlanes === 2);
});

describe('deleting', () => {
  test('is refused while anything is left, then lists the retained data and gives the share back', async () => {
    expect((await olga.delete('/tenants/pay')).body.error.message).toContain('1 project and 2 control planes');
    const { clusterPath } = (await olga.post(cp('search'), { name: 'index' })).body;
    expect(refusal(await olga.delete('/tenants/search'))[0]).toBe(409);
    await olga.delete(cp('search', 'index'));
    await expect
      .poll(async () => (await olga.delete('/tenants/search?dryRun=true')).body.retained)
      .toEqual([{ name: 'index', clusterPath }]);
    const { plan } = (await olga.delete('/tenants/search?dryRun=true')).body;
    expect([plan.typeToConfirm, ...effectsOf(plan)]).toEqual([
      'search',
      'erased search',
      'access-lost olga the role owner search',
      `kept data ${clusterPath}`,
    ]);

    await olga.post('/tenants/search/members', { ...user('vera'), role: 'viewer' });
    const { error } = (await olga.delete(`/tenants/search?confirm=${plan.confirmation}`)).body;
    expect([error.code, await names(olga)]).toEqual(['PlanChanged', expect.arrayContaining(['search'])]);
    await olga.post('/namespaces/search/blueprints', { name: 'late', spec: {} });
    const grown = (await olga.delete(`/tenants/search?confirm=${error.plan.confirmation}`)).body.error.plan;
    expect(effectsOf(grown)).toContain('erased search/late');
    expect((await olga.delete(`/tenants/search?confirm=${grown.confirmation}`)).status).toBe(200);
    expect(await names(olga)).not.toContain('search');
    await expect.poll(() => limitIn('acme')).toBe(9);
  });

  test('what a crash left of a create or a delete is undone in time, and not before', async () => {
    await made(olga, { name: 'spared', parent: 'acme', quota: 1 });
    const interrupt = (agoMs) => {
      const busySince = new Date(Date.now() - agoMs).toISOString();
      return rewrite('acme', (tree) =>
        tree
          .with({ name: 'unborn', uid: '', parent: 'acme', quota: 2, busySince })
          .with({ ...tree.get('spared'), busySince }),
      );
    };
    const limits = async () => [await limitIn('acme'), await limitIn('spared')];

    await interrupt(0);
    await expect.poll(limits).toEqual([6, 0]);
    expect(refusal(await olga.post('/tenants', { name: 'unborn', parent: 'acme' }))[1]).toBe('AlreadyExists');
    expect((await olga.delete('/tenants/spared')).body.error.message).toContain('already being deleted');

    await interrupt(89_500);
    await expect.poll(limits).toEqual([8, 1]);
    const tree = await storedTree('acme');
    expect([tree.get('unborn'), tree.get('spared').busySince]).toEqual([undefined, undefined]);
  });

  test('a namespace made again under the same name has no place in the tree, and no past', async () => {
    await kube.delete(NAMESPACES, { name: 'pay' });
    await expect.poll(() => kube.get(NAMESPACES, { name: 'pay' })).toBeUndefined();
    await addTenant(kube, 'pay', { gail: 'owner' });
    await expect.poll(async () => (await olga.get('/tenants/pay-eu')).body.parent).toBe('acme');
    await expect.poll(async () => (await full.as('gail').get('/activity?namespace=pay')).body.items).toEqual([]);
    expect([
      await can('gail', 'list', 'pay-eu'),
      await can('pete', 'list', 'pay-eu'),
      await can('olga', 'list', 'pay'),
    ]).toEqual([false, false, false]);
    expect(await names(admin)).not.toContain('pay');
  });

  test('a record in an unknown version is not overwritten', async () => {
    const future = await kube.patch(CONFIG_MAPS, recordOf('acme'), {
      metadata: { annotations: { 'planedeck.dev/format-version': '99' } },
    });
    await expect.poll(async () => (await admin.get('/tenants')).body.error?.message).toContain('cannot read');
    expect((await admin.post('/tenants', { name: 'x' })).status).toBe(503);
    expect([await kube.get(CONFIG_MAPS, recordOf('acme')), await can('olga', 'list', 'pay-eu')]).toEqual([
      future,
      true,
    ]);
  });
});
