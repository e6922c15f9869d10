import { describe, expect, test } from 'vitest';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { bindRole } from '@/lib/install/roles';
import { readKubeconfig } from '@/lib/control-planes/kubeconfig';
import { cp, refusal } from '../support/api';
import { findHelm, tokenOf } from '../support/chart';
import { disappears } from '../support/eventually';
import { clientFor } from '../support/kube';
import { first, original } from './restoring';
import { everything, without } from './workload';
import {
  admin,
  cli,
  editor,
  enter,
  filesOf,
  prod,
  reader,
  snapshotsIn,
  stopControllers,
  stranger,
  withControllers,
} from './world';

/** What an API server makes with its own address and certificates, and the roles that the dead webhook keeps empty. */
const ITS_OWN =
  /^(\w+ default\/kubernetes$|ServiceCIDR \/kubernetes$|ClusterRole \/(admin|edit|view)$|ConfigMap kube-system\/(extension-apiserver|kube-apiserver))/;

describe.skipIf(!(await findHelm()))('cloning', () => {
  test('a clone is Ready only once kubectl would find no difference', async () => {
    const { body } = await editor.post(cp('team-a'), { name: 'twin', fromSnapshot: first.id });
    expect(body).toMatchObject({ ready: false, status: 'pending' });
    await expect.poll(async () => (await editor.get(cp('team-a', 'twin'))).body.ready, { timeout: 150_000 }).toBe(true);
    const twin = await withControllers(await enter('team-a', 'twin'));
    await expect
      .poll(async () => without(await everything(twin), ITS_OWN), { interval: 1000, timeout: 20_000 })
      .toEqual(without(original, ITS_OWN));
    await stopControllers(twin);
    expect((await editor.get(`${twin.path}/restores`)).body.items).toMatchObject([{ kind: 'clone', complete: true }]);
  });

  test('one command gives a copy that nothing of the original gets into, and that goes by itself', async () => {
    const robot = await tokenOf(prod.client, { namespace: 'shop', name: 'default' });
    await prod.client.create(CLUSTER_ROLE_BINDINGS, bindRole('cluster-admin', { kind: 'User', name: 'alice' }));
    const ofHost = { namespace: 'kube-system', name: 'kubeadm-config' };
    await prod.client.create(CONFIG_MAPS, { metadata: ofHost, data: { host: 'prod.example.com' } });
    const line = 'create pr-101 --from prod --expires-in 2h --deletion-policy Destroy --wait';
    const created = await cli(line);
    expect(created.code, created.stderr).toBe(0);
    expect(created.stdout).toMatch(/It is Ready.*\nIt expires at .* erases its data/);
    expect(created.stderr).toContain('cluster-admin:alice: They give users or groups access');
    expect((await cli(line)).stdout).toContain('exists already');

    const copy = await enter('team-a', 'pr-101');
    expect(await copy.client.get(CLUSTER_ROLE_BINDINGS, { name: 'cluster-admin:alice' })).toBeUndefined();
    expect(await copy.client.get(CONFIG_MAPS, ofHost)).toBeUndefined();
    for (const token of [robot, readKubeconfig(prod.kubeconfig).user.token]) {
      expect(await clientFor(prod.kubeconfig, token).get(NAMESPACES, { name: 'shop' })).toBeDefined();
      await expect(clientFor(copy.kubeconfig, token).get(NAMESPACES, { name: 'shop' })).rejects.toMatchObject({
        status: 401,
      });
    }

    expect((await cli('snapshot pr-101')).code).toBe(0);
    expect(filesOf(copy)).toHaveLength(1);
    const [{ id }] = JSON.parse((await cli('snapshots pr-101 -o json')).stdout).items;
    const slip = await cli(`restore prod ${id} -o json`);
    expect([slip.stdout, slip.stderr]).toEqual(['', expect.stringMatching(/snapshot of pr-101, not of prod.*--yes/)]);
    expect((await cli('extend prod 1s')).stderr).toContain('does not expire');
    expect((await cli('extend pr-101 1s')).stderr).toContain('Nothing was changed');
    expect((await cli('extend pr-101 3h')).code).toBe(0);
    expect((await editor.patch(copy.path, { expiresIn: 1 })).status).toBe(200);
    await disappears(editor, 'team-a', 'pr-101');
    await expect.poll(async () => (await cli('snapshots pr-101')).stdout).toContain('KEPT UNTIL');
    expect(filesOf(copy)).toHaveLength(1);
    expect((await cli(`delete-snapshot prod ${id}`)).stderr).toContain('of pr-101, not of prod. Nothing was deleted');
    expect(await cli(`delete-snapshot pr-101 ${id}`)).toMatchObject({
      code: 0,
      stderr: `! This erases the snapshot ${id}.\n`,
    });
    expect(filesOf(copy)).toEqual([]);
  });

  test('another tenant, or a reader, can neither list, restore nor clone a snapshot', async () => {
    const unknown = '20200101-000000-abcdef';
    for (const api of [stranger, reader]) {
      for (const path of [snapshotsIn('team-a'), snapshotsIn('team-a', first.id), snapshotsIn('team-a', unknown)])
        expect((await api.get(path)).status, path).toBe(403);
      expect((await api.delete(snapshotsIn('team-a', first.id))).status).toBe(403);
      expect((await api.post(`${prod.path}/restores`, { snapshot: first.id })).status).toBe(403);
    }
    expect((await stranger.get(snapshotsIn('team-b', first.id))).status).toBe(404);
    expect((await stranger.get(snapshotsIn('team-b'))).body.items).toEqual([]);
    const clone = (fromSnapshot) => stranger.post(cp('team-b'), { name: 'stolen', fromSnapshot });
    expect(refusal(await clone(first.id))).toEqual([404, 'NotFound', 'fromSnapshot']);
    expect((await clone(first.id)).text.replace(first.id, unknown)).toBe((await clone(unknown)).text);
    expect((await admin.get(cp('team-b', 'stolen'))).status).toBe(404);
  });
});
