import { beforeAll, describe, expect, test } from 'vitest';
import { cp, refusal } from '../support/api';
import { admin, asUser, can, full, issueKubeconfig, made, olga, plain, remove, user, useWorld } from './world';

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
