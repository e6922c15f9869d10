import { beforeAll, describe, expect, it } from 'vitest';
import { CONTROL_PLANES, REGISTRATIONS } from '@/lib/schemas/kinds';
import { cp, refusal } from '../support/api';
import { addSquatter, admin, alice, cluster, useWorld } from './world';

useWorld();
beforeAll(addSquatter);

describe('edits', () => {
  const ref = { namespace: 'team-a', name: 'edited' };
  const url = cp('team-a', 'edited');

  it('keep fields that Planedeck does not know', async () => {
    await cluster.admin.create(CONTROL_PLANES, {
      metadata: { ...ref, labels: { old: 'x', kept: 'y' }, annotations: { note: 'z' } },
      spec: { future: 'kept' },
    });
    expect(
      (await alice.patch(url, { className: 'starter', deletionPolicy: 'Destroy', labels: { old: null, new: 'on' } }))
        .status,
    ).toBe(200);
    expect((await alice.patch(url, { deletionPolicy: null })).body.manifest).toContain('new: "on"');
    const { metadata, spec } = await cluster.admin.get(CONTROL_PLANES, ref);
    expect([metadata.labels, metadata.annotations, spec]).toEqual([
      { kept: 'y', new: 'on' },
      { note: 'z' },
      { future: 'kept', mode: 'Virtual', classRef: { name: 'starter' } },
    ]);

    const registration = { namespace: 'team-a', name: 'services' };
    await cluster.admin.create(REGISTRATIONS, {
      metadata: registration,
      spec: { controlPlaneRef: { name: 'edited' }, future: 'kept', mode: 'Shared' },
    });
    expect((await alice.patch(`${url}/registrations/services`, { services: ['Scheduler'], mode: null })).status).toBe(
      200,
    );
    expect((await cluster.admin.get(REGISTRATIONS, registration)).spec).toEqual({
      controlPlaneRef: { name: 'edited' },
      future: 'kept',
      services: ['Scheduler'],
    });
  });

  it('write nothing on a conflict, a dry run or a refusal', async () => {
    const before = await cluster.admin.get(CONTROL_PLANES, ref);
    expect(refusal(await alice.patch(url, { resourceVersion: '1', labels: { a: 'b' } }))).toEqual([
      409,
      'Conflict',
      'resourceVersion',
    ]);
    expect((await alice.patch(`${url}?dryRun=true`, { labels: { a: 'b' } })).body.labels.a).toBe('b');
    expect(refusal(await admin.patch(url, { clusterPath: 'elsewhere' }))).toEqual([
      422,
      'ClusterPathImmutable',
      'clusterPath',
    ]);
    expect(refusal(await alice.patch(url, { className: 'gold' }))).toEqual([422, 'ClassNotFound', 'className']);
    expect(refusal(await alice.delete(`${url}?policy=Destroy`))).toEqual([409, 'Conflict', 'policy']);
    expect((await alice.delete(`${url}?dryRun=true`)).status).toBe(200);
    expect(refusal(await alice.delete(`${url}?dryrun=true`))).toEqual([422, 'Invalid', 'dryrun']);
    expect(refusal(await alice.delete(`${url}?uid=another`))).toEqual([409, 'Conflict', 'uid']);
    expect(await cluster.admin.get(CONTROL_PLANES, ref)).toEqual(before);
  });

  it("cannot turn a shared path to Destroy, or point a Registration at another's Secret", async () => {
    expect(refusal(await alice.patch(cp('team-a', 'squatter'), { deletionPolicy: 'Destroy' }))).toEqual([
      409,
      'DestroyOnSharedPath',
      'deletionPolicy',
    ]);
    expect((await alice.patch(cp('team-a', 'squatter'), { labels: { still: 'editable' } })).status).toBe(200);
    const kubeconfigSecretRef = { namespace: 'kplane-cp-secret-team-same', name: 'controlplane-same-kubeconfig' };
    for (const reply of [
      await alice.post(`${url}/registrations`, { name: 'thief', kubeconfigSecretRef }),
      await alice.patch(`${url}/registrations/services`, { kubeconfigSecretRef }),
    ]) {
      expect(refusal(reply)).toEqual([422, 'CrossNamespaceSecretRef', 'kubeconfigSecretRef']);
    }
  });
});
