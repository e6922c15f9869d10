import { describe, expect, onTestFinished, test } from 'vitest';
import { CONFIG_MAPS } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { apiAs } from '../support/api';
import { kubectl } from '../support/kube';
import { access, admin, ask, one, owner, replica, sandbox, startReplica, via, viewer, watch } from './world';

const MAPS = '/api/v1/namespaces/default/configmaps';
const reason = 'It floods etcd';
const writeStatus = async (granted) => (await ask(granted, `${MAPS}/absent`, { method: 'DELETE' })).status;

async function freeze() {
  onTestFinished(() => admin.delete(`${one.path}/freeze`).then(() => undefined));
  const { body } = await admin.call('PUT', `${one.path}/freeze`, { reason });
  expect(body).toMatchObject({ frozen: true, freeze: { reason } });
  return body;
}

describe('freezing', () => {
  test('stops writes on every replica, lets reads go on, tells members why, and can be undone', async () => {
    const granted = await access(owner, 'admin');
    const both = [granted, via(replica, granted)];
    const [maps, secrets] = [await watch(both[1]), await watch(both[1], '/api/v1/secrets')];
    await freeze();

    await expect.poll(() => Promise.all(both.map(writeStatus))).toEqual([403, 403]);
    await expect.poll(() => secrets.isOpen).toBe(false);
    expect([maps.isOpen, (await ask(granted, MAPS)).status]).toEqual([true, 200]);
    maps.close();
    expect(await kubectl(granted.kubeconfig, ['create', 'configmap', 'more'])).toEqual({
      ok: false,
      output: expect.stringContaining(reason),
    });
    expect((await viewer.get('/control-planes')).body.items).toContainEqual(
      expect.objectContaining({ name: 'one', frozen: true, freeze: expect.objectContaining({ reason }) }),
    );
    expect(await owner.delete(`${one.path}/freeze`)).toMatchObject({
      status: 403,
      body: { error: { message: expect.stringContaining('Ask a platform admin.') } },
    });
    expect((await owner.delete(one.path)).body.error.code).toBe('Frozen');

    expect((await admin.delete(`${one.path}/freeze`)).body.frozen).toBe(false);
    await expect.poll(() => Promise.all(both.map(writeStatus))).toEqual([404, 404]);
  });

  test('an unreadable record still freezes, and members get no shared kubeconfig meanwhile', async () => {
    const sharing = await startReplica('--shared-kubeconfig', 'on');
    onTestFinished(() => sharing.stop());
    const kind = async () => (await apiAs(sharing.url, owner.token).get(`${one.path}/kubeconfig/info`)).body.kind;
    expect(await kind()).toBe('shared');
    const { clusterPath } = await freeze();
    const record = { namespace: STATE_NAMESPACE, name: `frozen-${clusterPath}` };
    await sandbox.admin.patch(CONFIG_MAPS, record, { data: { freeze: 'damaged' } });
    await expect.poll(async () => (await owner.get(one.path)).body.freeze.reason).toContain('cannot read');
    expect(await writeStatus(await access(owner, 'admin'))).toBe(403);
    await expect.poll(kind).toBe('personal');
    expect((await admin.delete(`${one.path}/freeze`)).body.frozen).toBe(false);
  });

  test('holds an expiry, and gives a day afterwards', async () => {
    await freeze();
    onTestFinished(() => admin.patch(one.path, { expiresIn: null }).then(() => undefined));
    await admin.patch(one.path, { expiresIn: 1 });
    const codes = async () => (await admin.get('/findings?namespace=team-a')).body.items.map(({ code }) => code);
    await expect.poll(codes).toContain('ExpiryOverdue');
    expect(await codes()).not.toContain('ExpiresSoon');
    const { body } = await admin.delete(`${one.path}/freeze`);
    expect(body.plan.effects).toMatchObject([{ type: 'expires', names: ['team-a/one'] }]);
    expect(Date.parse(body.expiresAt) - Date.now()).toBeGreaterThan(86_000_000);
  });
});
