import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { Actor } from '@/server/cluster/actor';
import { deleteControlPlane } from '@/server/control-planes/delete';
import { WorkQueue } from '@/server/kube/queue';
import { apiAs, cp, refusal } from './support/api';
import { startInProcess } from './support/app';
import { disappears, gainsAccess } from './support/eventually';
import { installAll } from './support/installed';
import { addTenant } from './support/kube';
import { borrowCluster } from './support/shared';

let east, west;

beforeAll(async () => {
  [east, west] = await Promise.all([borrowCluster(installAll), borrowCluster(installAll)]);
  await addTenant(east.admin, 'team', { alice: 'editor' });
  await addTenant(west.admin, 'team');
});
afterAll(() => Promise.all([east?.stop(), west?.stop()]));

test('two clusters run in one process, and share nothing', async () => {
  const [one, two] = await Promise.all([east.app(), west.app()]);
  await gainsAccess(one.as('alice'), 'team');
  const heard = await two.as('admin').notices();

  const first = await one.as('alice').post(cp('team'), { name: 'dev' });
  expect(first.status).toBe(201);
  // Neither the fleet, nor a right, nor a token, nor the activity.
  expect((await two.as('admin').get('/control-planes')).body.total).toBe(0);
  expect((await two.as('alice').post(cp('team'), { name: 'dev' })).status).toBe(403);
  expect((await apiAs(two.url, east.tokens.alice).get('/session')).status).toBe(401);
  expect((await two.as('admin').get('/activity?namespace=team')).body.items).toEqual([]);

  // Nor a claim, nor a notice.
  const second = await two.as('admin').post(cp('team'), { name: 'other', clusterPath: first.body.clusterPath });
  expect(second.status).toBe(201);
  await expect.poll(() => heard.text).toContain('"other"');
  expect(heard.text).not.toContain('"dev"');
  heard.close();

  await expect.poll(() => [one.manager.isLeader, two.manager.isLeader]).toEqual([true, true]);
  await one.stop();
  expect((await two.as('admin').delete(cp('team', 'other'))).status).toBe(200);
  await two.stop();
});

test('a loop deletes a control plane as the system, and the activity says so', async () => {
  const service = { kind: 'Group', name: 'system:serviceaccounts' };
  await west.admin.create(CLUSTER_ROLE_BINDINGS, bindRole('planedeck-editor', service));
  const reaper = ({ manager, cluster, actors }) =>
    manager.lead((signal) => {
      const context = { cluster, actor: actors.system('reaping') };
      const reap = async (name) => void (await deleteControlPlane(context, { namespace: 'team', name }));
      const queue = new WorkQueue('reaping', reap, { signal, concurrency: 1 });
      manager.fleet.controlPlanes.subscribe((next) => next?.metadata.labels?.doomed && queue.add(next.metadata.name));
    });
  const app = await west.app([], { extend: reaper });
  const admin = app.as('admin');
  await expect.poll(() => app.manager.isLeader).toBe(true);
  await admin.post(cp('team'), { name: 'old' });
  await west.admin.patch(
    CONTROL_PLANES,
    { namespace: 'team', name: 'old' },
    { metadata: { labels: { doomed: 'yes' } } },
  );

  await disappears(admin, 'team', 'old');
  await expect
    .poll(async () => (await admin.get('/activity?namespace=team&controlPlane=old')).body.items[0])
    .toMatchObject({ user: 'system:planedeck', request: 'reaping', action: expect.stringMatching(/^deleted/) });
  await app.stop();
});

test('with --read-only no client can write, whatever its rights', async () => {
  const app = await east.app(['--read-only'], { kubeconfig: east.kubeconfigs.admin });
  const { service, self, asToken } = app.manager.clients;
  const object = { metadata: { name: 'new' }, spec: {} };
  for (const client of [service, self, asToken(async () => east.tokens.admin)]) {
    await expect(client.create(CLASSES, object)).rejects.toMatchObject({ code: 'ReadOnly' });
    await expect(client.delete(CLASSES, { name: 'fixed' })).rejects.toMatchObject({ code: 'ReadOnly' });
    await client.create(CLASSES, object, { dryRun: true });
  }
  expect(refusal(await app.as('admin').post('/classes', { name: 'new' }))).toEqual([403, 'ReadOnly', undefined]);
  expect(await east.admin.get(CLASSES, object.metadata)).toBeUndefined();
  await app.stop();
});

test("a user's write that leaves no activity fails the test that makes it", async () => {
  const app = await startInProcess(east.kubeconfigs.planedeck);
  const forgetful = vi.spyOn(Actor.prototype, 'record').mockReturnValue();
  await apiAs(app.url, east.tokens.admin).post('/classes', { name: 'unheard-of' });
  forgetful.mockRestore();
  await expect(app.stop()).rejects.toThrow('writes that left no activity');
});
