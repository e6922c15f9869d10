import { describe, expect, test } from 'vitest';
import { QUOTA_NAME } from '@/lib/kube/quota';
import { NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { cp, refusal } from '../support/api';
import { admin, asUser, full, limitIn, listed, made, olga, pete, plain, user, useWorld } from './world';

useWorld();

describe('quota', () => {
  test('holds through Planedeck and kubectl, with the numbers, and its owner cannot raise it', async () => {
    expect((await pete.post(cp('pay'), { name: 'second' })).status).toBe(201);
    expect((await pete.post(cp('pay'), { name: 'third' })).body.error).toMatchObject({
      code: 'QuotaExceeded',
      message: expect.stringContaining('2 of 2'),
    });
    const manifest = { ...typeMeta(CONTROL_PLANES), metadata: { namespace: 'pay', name: 'third' }, spec: {} };
    expect((await asUser('pete', ['create', '-f', '-'], JSON.stringify(manifest))).output).toContain('exceeded quota');
    expect((await asUser('pete', ['-n', 'pay', 'delete', 'quota', QUOTA_NAME])).output).toContain('Forbidden');
    expect(refusal(await pete.patch('/tenants/pay', { quota: 3 }))[1]).toBe('Forbidden');
    expect(refusal(await olga.patch('/tenants/acme', { quota: null }))[1]).toBe('Forbidden');
    expect((await pete.post('/tenants', { name: 'x', parent: 'pay', quota: 1 })).body.error.message).toContain(
      'can spare 0 of its quota of 2',
    );

    expect((await olga.patch('/tenants/pay', { quota: 1 })).body.error.message).toContain('at least 2');
    expect((await olga.patch('/tenants/pay', { quota: 3 })).status).toBe(200);
    expect([await limitIn('acme'), await limitIn('pay')]).toEqual([8, 3]);
  });

  test('simultaneous projects through two replicas get no more than there is', async () => {
    await made(admin, { name: 'race', quota: 7, owner: user('gail') });
    const ask = (_, at) =>
      [plain, full][at % 2].as('gail').post('/tenants', { name: `race-${at}`, parent: 'race', quota: 2 });
    const replies = await Promise.all(Array.from({ length: 10 }, ask));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 201, ...Array(7).fill(403)]);
    expect((await listed(NAMESPACES, undefined)).filter((name) => name.startsWith('race-'))).toHaveLength(3);
    expect(await limitIn('race')).toBe(1);
  });

  test('a control plane and a project do not both get the last place', async () => {
    const [project, controlPlane] = await Promise.all([
      plain.as('gail').post('/tenants', { name: 'last', parent: 'race', quota: 1 }),
      full.as('gail').post(cp('race'), { name: 'last' }),
    ]);
    expect([project.status, controlPlane.status].sort()).toEqual([201, 403]);
  });
});
