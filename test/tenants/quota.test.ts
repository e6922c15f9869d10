import { describe, expect, test } from 'vitest';
import { QUOTA_NAME, QUOTAS } from '@/lib/kube/quota';
import { NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { ALLOWED_CLASSES_ANNOTATION } from '@/lib/tenants/allowed-classes';
import { cp, refusal } from '../support/api';
import { admin, asUser, full, kube, limitIn, listed, made, olga, pete, plain, user, useWorld } from './world';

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

test('a list of classes is set from above, is inherited, only narrows, and breaks nothing that exists', async () => {
  const hold = (api, name, classes) => api.call('PUT', `/tenants/${name}/allowed-classes`, { classes });
  const offered = async (api, namespace) =>
    (await api.get(`/classes?namespace=${namespace}`)).body.items.map(({ name }) => name);
  const noted = async (namespace) =>
    (await kube.get(QUOTAS, { namespace, name: QUOTA_NAME }))?.metadata.annotations[ALLOWED_CLASSES_ANNOTATION];
  const findings = async () => (await olga.get('/findings?namespace=held-web')).body.items.map(({ code }) => code);
  for (const name of ['big', 'small', 'tiny']) await admin.post('/classes', { name });
  await made(admin, { name: 'held', owner: user('olga') });
  await made(admin, { name: 'loose', owner: user('olga') });
  await made(olga, { name: 'held-web', parent: 'held', quota: 3, controlPlane: { name: 'old', className: 'big' } });

  expect(refusal(await hold(admin, 'held', ['smal']))).toEqual([422, 'ClassNotFound', 'classes']);
  expect((await hold(admin, 'held', ['tiny', 'small'])).body).toMatchObject({
    classes: ['small', 'tiny'],
    newlyOutside: 1,
  });
  expect((await hold(olga, 'held', null)).status).toBe(403);
  expect(refusal(await hold(olga, 'held-web', ['big']))[1]).toBe('ClassNotAllowed');
  expect((await hold(olga, 'held-web', ['tiny'])).status).toBe(200);
  const narrowed = await admin.call('PUT', '/tenants/held/allowed-classes?dryRun=true', { classes: ['small'] });
  expect(narrowed.body.projectsWithoutClass).toBe(1);
  expect([await offered(olga, 'held-web'), await offered(pete, 'held-web')]).toEqual([
    ['tiny'],
    ['big', 'small', 'tiny'],
  ]);
  await expect.poll(() => Promise.all(['held', 'held-web'].map(noted))).toEqual(['small,tiny', 'tiny']);

  expect(refusal(await olga.post(cp('held-web'), { name: 'new', className: 'small' }))[1]).toBe('ClassNotAllowed');
  expect(refusal(await olga.post(cp('held-web'), { name: 'new' }))[1]).toBe('ClassRequired');
  const project = { name: 'held-api', parent: 'held', controlPlane: { name: 'first', className: 'big' } };
  expect(refusal(await olga.post('/tenants', project))[1]).toBe('ClassNotAllowed');
  expect(refusal(await olga.post('/tenants/held-web/adopt', { parent: 'loose' }))[1]).toBe('ClassNotAllowed');

  await expect.poll(findings).toContain('ClassNotAllowed');
  expect((await olga.patch(cp('held-web', 'old'), { labels: { still: 'editable' }, expiresIn: 3600 })).status).toBe(
    200,
  );
  expect((await olga.patch(cp('held-web', 'old'), { className: 'tiny' })).status).toBe(200);
  await expect.poll(findings).not.toContain('ClassNotAllowed');

  // The ResourceQuota stays for the list alone, and goes with it.
  await olga.patch('/tenants/held-web', { quota: null });
  expect([await limitIn('held-web'), await noted('held-web')]).toEqual([undefined, 'tiny']);
  await Promise.all([hold(admin, 'held', null), hold(olga, 'held-web', null)]);
  await expect.poll(() => listed(QUOTAS, 'held-web')).toEqual([]);
});
