import { beforeAll, describe, expect, it } from 'vitest';
import { GRANTS } from '@/lib/gateway/kinds';
import { CRDS, LEASES } from '@/lib/kube/resources';
import { kplaneCrds } from '@/lib/schemas/crd';
import { CONTROL_PLANES, ENDPOINTS } from '@/lib/schemas/kinds';
import { STATE_NAMESPACE } from '@/lib/state';
import { createCrds } from '@/server/installation/install';
import { cp, refusal } from '../support/api';
import { addPlane, addSquatter, alice, claim, cluster, names, one, two, useWorld } from './world';

useWorld({ built: true });
beforeAll(addSquatter);

describe('when things go away', () => {
  let successor;

  it('removes a grant that no route needs', async () => {
    await addPlane('team-a', { name: 'web', className: 'routed' });
    await expect.poll(() => names(GRANTS)).toContain('planedeck.team-a.kplane-apiserver');
    await alice.patch(cp('team-a', 'web'), { className: 'starter' });
    await expect.poll(() => names(GRANTS)).not.toContain('planedeck.team-a.kplane-apiserver');
  });

  it('says that its data is stale while the API server is down, then catches up', async () => {
    const { total } = (await alice.get('/control-planes')).body;
    await cluster.kubernetes.apiServer.process.stop();
    await expect.poll(async () => (await alice.get('/control-planes')).body).toMatchObject({ stale: true, total });
    expect(refusal(await alice.post(cp('team-a'), { name: 'meanwhile' }))).toEqual([503, 'Unavailable', undefined]);

    await cluster.kubernetes.restartApiServer();
    await cluster.admin.delete(CONTROL_PLANES, { namespace: 'team-a', name: 'squatter' });
    await expect
      .poll(async () => (await alice.get('/control-planes')).body)
      .toMatchObject({ stale: false, total: total - 1 });
    expect((await alice.post(cp('team-a'), { name: 'afterwards' })).status).toBe(201);
    await expect.poll(() => names(ENDPOINTS, 'team-a')).toContain('afterwards-endpoint');
  });

  it('hands back its Lease on the way out, and claims what appeared meanwhile', async () => {
    const holder = async () =>
      (await cluster.admin.get(LEASES, { namespace: STATE_NAMESPACE, name: 'planedeck-leader' })).spec.holderIdentity;
    const before = await holder();
    expect(await Promise.all([one.stop(), two.stop()])).toEqual([0, 0]);
    expect([before === '', await holder()]).toEqual([false, '']);

    // While nobody is watching, two take one path. The older gets it.
    const add = (name) =>
      cluster.admin.create(CONTROL_PLANES, {
        metadata: { namespace: 'a', name },
        spec: { virtual: { clusterPath: 'unwatched' } },
      });
    const { metadata } = await add('z-older');
    await expect.poll(() => Date.now() - Date.parse(metadata.creationTimestamp)).toBeGreaterThan(1100);
    await add('a-newer');
    successor = await cluster.serve();
    await expect.poll(async () => (await claim('unwatched'))?.data.name).toBe('z-older');
  });

  it('follows the CRDs to cluster scope without a restart, and turns read-only', async () => {
    const admin = successor.as('admin');
    const swapped = kplaneCrds('Cluster').slice(1);
    for (const { metadata } of swapped) await cluster.admin.delete(CRDS, metadata);
    await expect.poll(async () => (await admin.get('/session')).body.scope).toBeNull();
    for (const { metadata } of swapped) await expect.poll(() => cluster.admin.get(CRDS, metadata)).toBeUndefined();
    await createCrds(cluster.admin, swapped);
    await cluster.admin.create(CONTROL_PLANES, { metadata: { name: 'legacy' }, spec: {} });

    await expect
      .poll(async () => (await admin.get('/control-planes')).body.items)
      .toMatchObject([{ namespace: '', name: 'legacy', managementNamespace: 'kplane-cp-legacy' }]);
    expect((await admin.get(cp('_', 'legacy'))).body.denied.delete).toContain('cluster-scoped');
    expect(refusal(await admin.delete(cp('_', 'legacy')))).toEqual([409, 'MigrationRequired', undefined]);
    expect((await successor.as('alice').get('/control-planes')).body.total).toBe(0);
  });
});
