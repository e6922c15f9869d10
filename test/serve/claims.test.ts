import { describe, expect, it } from 'vitest';
import { claimRecord } from '@/lib/claims/claim';
import { destroyedRef } from '@/lib/claims/destroyed';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { cp, refusal } from '../support/api';
import { admin, alice, claim, cluster, names, one, two, useWorld } from './world';

useWorld();

describe('simultaneous creates through two replicas', () => {
  const race = async (count, create) => {
    const replies = await Promise.all(
      Array.from({ length: count }, (_, index) => create([one, two][index % 2].as('admin'), index)),
    );
    expect(replies.map(({ status }) => status).sort()).toEqual([201, ...Array(count - 1).fill(409)]);
    return replies.find(({ status }) => status === 201).body;
  };

  it('give one path to exactly one of twenty', async () => {
    const winner = await race(20, (api, index) =>
      api.post(cp('secret-team'), { name: `racer-${index}`, clusterPath: 'contested' }),
    );
    expect(await names(CONTROL_PLANES, 'secret-team')).toEqual([winner.name]);
    expect((await claim('contested')).data).toMatchObject({
      namespace: 'secret-team',
      name: winner.name,
      seen: 'true',
    });
    expect(await names(CONFIG_MAPS, STATE_NAMESPACE)).toEqual([expect.stringMatching(/^activity-/), 'claim-contested']);
  });

  it('give one name to exactly one of twenty, who keeps the claim', async () => {
    const winner = await race(20, (api) => api.post(cp('secret-team'), { name: 'same' }));
    expect((await claim(winner.clusterPath)).data.name).toBe('same');
  });

  it('give one management namespace, and one hostname, to exactly one', async () => {
    await race(2, (api, index) => (index ? api.post(cp('a-b'), { name: 'x' }) : api.post(cp('a'), { name: 'b-x' })));
    await race(6, (api, index) => api.post(cp('secret-team'), { name: `host-${index}`, className: 'fixed' }));
  });

  it('refuse a/b-c after a-b/c, with a free name and no word of the holder', async () => {
    expect((await admin.post(cp('a-b'), { name: 'c' })).status).toBe(201);
    const refused = await two.as('admin').post(cp('a'), { name: 'b-c' });
    expect(refused.status).toBe(409);
    expect(refused.body.error).toEqual({
      code: 'ManagementNamespaceShared',
      field: 'name',
      message: 'The management namespace "kplane-cp-a-b-c" is already in use. The name "b-c-2" is free.',
      suggestedName: 'b-c-2',
    });
    expect((await admin.post(cp('a'), { name: 'b-c-2' })).status).toBe(201);
  });
});

describe('claims', () => {
  /** Takes a control plane under Destroy through the operator's steps. Its namespace goes only if Destroy is to run. */
  async function finalizeByHand(name, input, { destroys = false } = {}) {
    const ref = { namespace: 'secret-team', name };
    const home = { name: `kplane-cp-secret-team-${name}`, labels: { 'controlplane.kplane.dev/name': name } };
    const { clusterPath } = (await admin.post(cp(ref.namespace), { name, deletionPolicy: 'Destroy', ...input })).body;
    await cluster.admin.create(NAMESPACES, { metadata: home });
    await cluster.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: ['controlplane.kplane.dev/finalizer'] } });
    const status = { kubeconfigSecretRef: { namespace: home.name, name: 'x' } };
    await cluster.admin.patch(CONTROL_PLANES, ref, { status }, { subresource: 'status' });
    // From here on the claim knows, whether or not Planedeck sees the rest.
    await expect.poll(async () => (await claim(clusterPath)).data.underDestroy).toBe('true');
    await cluster.admin.delete(CONTROL_PLANES, ref);
    if (destroys) await cluster.admin.delete(NAMESPACES, home);
    await cluster.admin.patch(CONTROL_PLANES, ref, { metadata: { finalizers: null } });
    return clusterPath;
  }

  const unused = (path, claimedAt) =>
    claimRecord({
      path,
      holder: { namespace: 'team-a', namespaceUid: 'x', name: path },
      seen: false,
      claimedAt: claimedAt.toISOString(),
    });

  it('are released when their create never happened, but not while it still might', async () => {
    await cluster.admin.create(CONFIG_MAPS, unused('under-way', new Date(Date.now() + 600_000)));
    await cluster.admin.create(CONFIG_MAPS, unused('crashed', new Date(Date.now() - 600_000)));
    await expect.poll(() => claim('crashed')).toBeUndefined();
    expect(await claim('under-way')).toBeDefined();
  });

  it("stay when a Destroy was cut short by hand, and pass to another only on an admin's word", async () => {
    await finalizeByHand('forced', { clusterPath: 'half-gone' });
    // The same queue handles both, so by the time this one has gone the other has been judged.
    await cluster.admin.create(CONFIG_MAPS, unused('marker', new Date(0)));
    await expect.poll(() => claim('marker')).toBeUndefined();

    const preview = await admin.post('/name-previews', { namespace: 'secret-team', name: 'forced' });
    expect(preview.body.clusterPath.value).not.toBe('half-gone');
    const heir = { name: 'heir', clusterPath: 'half-gone' };
    await expect
      .poll(async () => refusal(await admin.post(cp('a'), heir)))
      .toEqual([409, 'ClusterPathClaimed', 'clusterPath']);
    expect(refusal(await alice.post(cp('team-a'), { ...heir, reattach: true }))).toEqual([
      403,
      'CustomClusterPath',
      'clusterPath',
    ]);
    expect((await admin.post(cp('a'), { ...heir, reattach: true })).status).toBe(201);
    expect((await claim('half-gone')).data).toMatchObject({ namespace: 'a', name: 'heir', seen: 'true' });
  });

  it('give way to a line in a record after a Destroy, which no process and no kubectl gets past', async () => {
    const clusterPath = await finalizeByHand('ci', {}, { destroys: true });
    await expect.poll(() => claim(clusterPath)).toBeUndefined();
    expect((await cluster.admin.get(CONFIG_MAPS, destroyedRef(clusterPath))).data).toEqual({
      paths: `${clusterPath}\n`,
    });
    for (const api of [admin, two.as('admin')]) {
      const reply = await api.post(cp('a'), { name: 'again', clusterPath, reattach: true });
      expect(refusal(reply)).toEqual([409, 'ClusterPathDestroyed', 'clusterPath']);
    }

    const metadata = { namespace: 'a', name: 'again' };
    await cluster.admin.create(CONTROL_PLANES, { metadata, spec: { virtual: { clusterPath } } });
    await expect
      .poll(async () => (await admin.get('/findings?namespace=a&name=again')).body.items[0]?.code)
      .toBe('ClusterPathDestroyed');
    expect((await admin.delete(cp('a', 'again'))).status).toBe(200);
    expect(await claim(clusterPath)).toBeUndefined();
  });
});

it('recreates a name on the path that it last used, after a stray edit was undone', async () => {
  const ref = { namespace: 'secret-team', name: 'wanderer' };
  const { clusterPath } = (await admin.post(cp(ref.namespace), { name: ref.name })).body;
  const point = (path) => cluster.admin.patch(CONTROL_PLANES, ref, { spec: { virtual: { clusterPath: path } } });
  await point('stray');
  await expect.poll(() => claim('stray')).toBeDefined();
  await point(clusterPath);
  await expect
    .poll(async () => (await claim(clusterPath)).data.claimedAt > (await claim('stray')).data.claimedAt)
    .toBe(true);
  await admin.delete(cp(ref.namespace, ref.name));
  await expect
    .poll(async () => (await admin.post('/name-previews', ref)).body)
    .toMatchObject({ clusterPath: { value: clusterPath }, problems: [{ code: 'RetainedData' }] });
});
