import { beforeAll, describe, expect, test } from 'vitest';
import { bindRole } from '@/lib/install/roles';
import { ROLE_BINDINGS } from '@/lib/kube/resources';
import { cp, refusal } from '../support/api';
import {
  admin,
  asUser,
  can,
  effectsOf,
  full,
  kube,
  issueKubeconfig,
  made,
  olga,
  plain,
  remove,
  user,
  useWorld,
} from './world';

useWorld();
beforeAll(() => made(admin, { name: 'petes', owner: user('pete') }));

describe('members', () => {
  test('are inherited down the tree without --inherit-rbac, and show where each right comes from', async () => {
    expect((await olga.post('/tenants/acme/members', { ...user('eddy'), role: 'editor' })).status).toBe(201);
    await olga.post('/tenants/pay/members', {
      kind: 'ServiceAccount',
      namespace: 'ci',
      name: 'deployer',
      role: 'viewer',
    });
    await olga.post('/tenants/pay/members', {
      kind: 'Group',
      name: 'https://id.example.com/#ops 100%',
      role: 'viewer',
    });
    await expect
      .poll(async () =>
        (await olga.get('/tenants/pay-eu/members')).body.items.map(
          (each) => `${each.role} ${each.name} ${each.inheritedFrom}`,
        ),
      )
      .toEqual([
        'owner olga acme',
        'owner pete pay',
        'editor eddy acme',
        'viewer deployer pay',
        'viewer https://id.example.com/#ops 100% pay',
      ]);
    await expect.poll(() => can('eddy', 'create', 'pay-eu')).toBe(true);
  });

  test('an editor cannot make anyone an owner, and an owner can bind nothing but the three roles', async () => {
    expect((await full.as('eddy').post('/tenants/acme/members', { ...user('eddy'), role: 'owner' })).status).toBe(403);
    const bind = (name, to) =>
      asUser(name, ['-n', 'acme', 'create', 'rolebinding', 'x', '--clusterrole', to, '--user', name]);
    for (const { output } of await Promise.all([
      bind('eddy', 'planedeck-owner'),
      bind('olga', 'admin'),
      bind('olga', 'planedeck-admin'),
    ]))
      expect(output).toContain('forbidden');
  });

  test('removal reaches every descendant, and says until when kubeconfigs work', async () => {
    const exp = await issueKubeconfig();
    expect((await full.as('eddy').get(`${cp('pay', 'dev')}/kubeconfig`)).status).toBe(200);
    await olga.post('/tenants/search/members', { ...user('eddy'), role: 'viewer' });

    await expect
      .poll(async () => (await remove(olga, 'acme', 'eddy', '&dryRun=true')).body)
      .toMatchObject({
        keeps: [{ tenant: 'search', role: 'viewer' }],
        kubeconfigs: {
          until: new Date(exp * 1000).toISOString(),
          notice: expect.stringContaining('still work, until'),
        },
      });
    expect((await remove(olga, 'pay', 'eddy')).body.error.message).toContain('inherits that role from acme');
    expect((await remove(olga, 'acme', 'eddy', '&everywhere=true')).status).toBe(200);
    for (const namespace of ['acme', 'pay', 'pay-eu', 'search'])
      await expect.poll(() => can('eddy', 'list', namespace)).toBe(false);
  });

  test('a plan names every project that a role reaches, and one that has grown changes nothing', async () => {
    const set = (role, query) => olga.post(`/tenants/acme/members?${query}`, { ...user('bob'), role });
    await olga.post('/tenants/pay/members', { ...user('bob'), role: 'editor' });
    const { plan } = (await set('editor', 'dryRun=true')).body;
    expect(effectsOf(plan)).toEqual(['access-gained bob the role editor acme,search']);

    await made(olga, { name: 'late', parent: 'acme', quota: 0 });
    const grown = await set('editor', `confirm=${plan.confirmation}`);
    expect(refusal(grown)).toEqual([409, 'PlanChanged', 'confirm']);
    expect(await can('bob', 'list', 'acme')).toBe(false);
    expect((await set('editor', `confirm=${grown.body.error.plan.confirmation}`)).status).toBe(201);
    expect(effectsOf((await set('viewer', 'dryRun=true')).body.plan)).toEqual([
      'access-gained bob the role viewer acme,pay,search,late,pay-eu',
      'access-lost bob the role editor acme,search,late',
    ]);

    const removal = (await remove(olga, 'acme', 'bob', '&dryRun=true')).body.plan;
    const everywhere = await remove(olga, 'acme', 'bob', `&everywhere=true&confirm=${removal.confirmation}`);
    expect(effectsOf(everywhere.body.error.plan)).toEqual([
      'access-lost bob the role editor acme,pay,search,late,pay-eu',
    ]);
    expect((await remove(olga, 'acme', 'bob', `&confirm=${removal.confirmation}`)).status).toBe(200);
  });

  test('a plan does not name a project that its reader may not see', async () => {
    const { metadata, ...owner } = bindRole('planedeck-owner', user('fay'), 'pay');
    const annotations = { 'meta.helm.sh/release-name': 'team' };
    await kube.create(ROLE_BINDINGS, { ...owner, metadata: { ...metadata, annotations } });
    const add = () => full.as('fay').post('/tenants/pay/members?dryRun=true', { ...user('vera'), role: 'viewer' });
    await expect
      .poll(async () => effectsOf((await add()).body.plan))
      .toEqual(['access-gained vera the role viewer pay', 'access-gained vera the role viewer projects pay']);
    expect((await add()).text).not.toContain('pay-eu');
  });

  test('the last owner stays, even when two step down at once', async () => {
    const gail = full.as('gail');
    expect(refusal(await remove(gail, 'globex', 'gail'))[1]).toBe('LastOwner');
    expect(refusal(await gail.post('/tenants/globex/members', { ...user('gail'), role: 'viewer' }))[1]).toBe(
      'LastOwner',
    );

    await admin.post('/tenants/petes/members', { ...user('gail'), role: 'owner' });
    const replies = await Promise.all([remove(admin, 'petes', 'pete'), remove(plain.as('admin'), 'petes', 'gail')]);
    expect(replies.map((reply) => refusal(reply)[1])).toContain('LastOwner');
    const left = (await admin.get('/tenants/petes/members')).body.items;
    expect(left).not.toEqual([]);
    for (const { name } of left) expect((await remove(admin, 'petes', name, '&force=true')).status).toBe(200);
  });
});
