import { beforeAll, describe, expect, it } from 'vitest';
import { claimRef } from '@/lib/claims/claim';
import { HTTP_ROUTES } from '@/lib/gateway/kinds';
import { CONFIG_MAPS, ROLE_BINDINGS } from '@/lib/kube/resources';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '@/lib/schemas/kinds';
import { cp } from '../support/api';
import { addTenant } from '../support/kube';
import { addPlane, addSquatter, admin, alice, cluster, names, one, useWorld } from './world';

useWorld();
beforeAll(async () => {
  await addSquatter();
  await addPlane('team-a', { name: 'web', className: 'routed' });
  await addPlane('team-a', { name: 'edited' });
  await addPlane('a', { name: 'heir' });
  await alice.post(`${cp('team-a', 'edited')}/registrations`, { name: 'services', services: ['Scheduler'] });
});

describe('a user with one RoleBinding', () => {
  it('sees that namespace only, in every reply', async () => {
    const paths = [
      '/control-planes',
      '/control-planes?q=secret',
      '/control-planes?limit=1&sort=-namespace',
      '/namespaces',
      '/namespaces?q=secret',
      '/session',
      '/classes',
      cp('team-a', 'squatter'),
    ];
    for (const path of paths) {
      const { status, text } = await alice.get(path);
      expect([path, status]).toEqual([path, 200]);
      expect(text).not.toMatch(/secret-team|racer/);
    }
    const { items, total, counts } = (await alice.get('/control-planes')).body;
    expect(items.map(({ name }) => name)).toEqual(await names(CONTROL_PLANES, 'team-a'));
    expect([total, counts.pending]).toEqual([items.length, items.length]);
  });

  it("cannot tell another's control plane from one that does not exist", async () => {
    for (const suffix of ['', '/kubeconfig', '/kubeconfig/info', '/events', '/registrations']) {
      const [real, absent] = [
        await alice.get(cp('secret-team', 'same') + suffix),
        await alice.get(cp('secret-team', 'absent') + suffix),
      ];
      expect([real.status, real.text]).toEqual([403, absent.text]);
    }
    const writes = [
      alice.post(cp('secret-team'), { name: 'same' }),
      alice.patch(cp('secret-team', 'same'), {}),
      alice.delete(cp('secret-team', 'same')),
      alice.get(cp('secret-team')),
    ];
    expect((await Promise.all(writes)).map(({ status }) => status)).toEqual([403, 403, 403, 403]);

    const preview = { namespace: 'secret-team', name: 'same' };
    expect((await alice.post('/name-previews', preview)).body).toMatchObject({
      problems: [],
      collisionsChecked: false,
    });
    expect((await admin.post('/name-previews', preview)).body.problems).toMatchObject([{ code: 'AlreadyExists' }]);
  });

  it('is told apart from one with none', async () => {
    expect((await one.as('nobody').get('/control-planes')).body).toMatchObject({
      items: [],
      total: 0,
      forbidden: true,
    });
    expect((await one.as('nobody').get('/classes')).body.items).toEqual([]);
    expect((await one.as('viewer').get('/control-planes?q=nothing')).body).toMatchObject({
      items: [],
      forbidden: false,
    });
  });

  it('hears of that namespace only, and of nothing once the binding is revoked', async () => {
    const touch = (namespace, name, value) =>
      cluster.admin.patch(CONTROL_PLANES, { namespace, name }, { metadata: { labels: { touched: value } } });
    const viewer = one.as('viewer');
    const [stream, witness] = [await viewer.notices(), await admin.notices()];
    await touch('secret-team', 'same', '1');
    await touch('team-a', 'web', '1');
    await expect.poll(stream.received).toContainEqual({ topic: 'control-plane', namespace: 'team-a', name: 'web' });
    expect(stream.text).not.toContain('secret-team');

    await cluster.admin.delete(ROLE_BINDINGS, { namespace: 'team-a', name: 'planedeck-viewer:viewer' });
    // Well short of the minute for which an answer could otherwise be kept.
    await expect.poll(async () => (await viewer.get(cp('team-a', 'web'))).status, { timeout: 10_000 }).toBe(403);
    await expect.poll(stream.received, { timeout: 10_000 }).toContainEqual({ topic: 'session' });
    await touch('team-a', 'edited', '1');
    await expect.poll(() => witness.text).toContain('edited');
    await addTenant(cluster.admin, 'a', { viewer: 'viewer' });
    await expect.poll(async () => (await touch('a', 'heir', String(Date.now()))) && stream.text).toContain('heir');
    expect(stream.text).not.toContain('edited');
    for (const each of [stream, witness]) each.close();
  });

  it.each(['alice', 'owner'])('as %s cannot write Endpoints, routes, status or claims with kubectl', async (user) => {
    const client = cluster.clientOf(user);
    const metadata = { namespace: 'team-a', name: 'web' };
    const attempts = [
      client.create(ENDPOINTS, { metadata, spec: {} }),
      client.create(HTTP_ROUTES, { metadata, spec: {} }),
      client.patch(CONTROL_PLANES, metadata, { status: {} }, { subresource: 'status' }),
      client.patch(REGISTRATIONS, { ...metadata, name: 'services' }, { status: {} }, { subresource: 'status' }),
      client.delete(CONFIG_MAPS, claimRef('contested')),
    ];
    expect((await Promise.allSettled(attempts)).map(({ reason }) => reason?.status)).toEqual([403, 403, 403, 403, 403]);
  });
});
