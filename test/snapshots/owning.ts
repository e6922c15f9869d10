import { describe, expect, test } from 'vitest';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { STATE_NAMESPACE } from '@/lib/state';
import { changeRecord } from '@/server/cluster/records';
import { cp, refusal } from '../support/api';
import { disappears } from '../support/eventually';
import { addControlPlane } from '../support/inside';
import { admin, editor, enter, filesOf, owner, platform, restore, snapshot, snapshotsIn, stranger } from './world';

const idsOf = async (api, namespace, name) =>
  (await api.get(`${snapshotsIn(namespace)}?controlPlane=${name}`)).body.items.map(({ id }) => id);
const retained = async (api) => (await api.get('/retained-data')).body.items.map(({ name }) => name);
let plane, manual;

describe('owning', () => {
  test('a schedule takes snapshots, and its retention removes only its own', async () => {
    plane = await addControlPlane(admin, 'team-a', 'ledger');
    await plane.client.create(CONFIG_MAPS, { metadata: { namespace: 'default', name: 'balance' } });
    manual = await snapshot(plane);
    expect(refusal(await editor.patch(plane.path, { snapshotSchedule: { every: 60, keep: 1 } }))).toEqual([
      422,
      'Invalid',
      'snapshotSchedule.every',
    ]);
    expect(
      (await editor.patch(plane.path, { snapshotSchedule: { every: 3600, keep: 1 } })).body.snapshotSchedule,
    ).toEqual({ every: 3600, keep: 1 });
    const scheduled = async () =>
      (await editor.get(snapshotsIn('team-a'))).body.items
        .filter(({ purpose, complete }) => purpose === 'scheduled' && complete)
        .map(({ id }) => id);
    await expect.poll(scheduled).toHaveLength(1);

    const [earlier] = await scheduled();
    const anHourAgo = [{ at: new Date(Date.now() - 3_600_000).toISOString(), by: 'system:planedeck', action: 'asked' }];
    await changeRecord(
      platform.kube,
      SNAPSHOT_FORMAT,
      { namespace: STATE_NAMESPACE, name: `snapshot-${earlier}` },
      (journal) => ({ ...journal, history: anHourAgo }),
    );
    await expect.poll(scheduled).toEqual([expect.not.stringMatching(earlier)]);
    expect(filesOf(plane)).toHaveLength(2);
    await editor.patch(plane.path, { snapshotSchedule: null });
  });

  test('snapshots and protection follow a move', async () => {
    await owner.call('PUT', `${plane.path}/protection`);
    expect(refusal(await editor.delete(snapshotsIn('team-a', manual.id)))[1]).toBe('Protected');
    expect(refusal(await editor.patch(plane.path, { snapshotSchedule: { every: 300, keep: 1 } }))[1]).toBe('Protected');
    const { body } = await admin.post(`${plane.path}/move`, { namespace: 'team-b' });
    await expect
      .poll(async () => (await admin.get(`/migrations/${body.id}`)).body, { timeout: 150_000 })
      .toMatchObject({ phase: 'Succeeded' });
    plane = await enter('team-b', 'ledger');

    expect(refusal(await stranger.delete(plane.path))[1]).toBe('Protected');
    expect([await idsOf(editor, 'team-a', 'ledger'), await idsOf(stranger, 'team-b', 'ledger')]).toEqual([
      [],
      expect.arrayContaining([manual.id]),
    ]);
    expect((await editor.post(cp('team-a'), { name: 'back', fromSnapshot: manual.id })).status).toBe(404);
    expect(await restore(plane, manual, { dryRun: true })).toMatchObject({ complete: true });
  });

  test('Destroy erases every snapshot but a last one, which can be cloned', async () => {
    await stranger.delete(`${plane.path}/protection`);
    await stranger.patch(plane.path, { deletionPolicy: 'Destroy' });
    const last = await snapshot(plane, { purpose: 'last' });
    expect((await stranger.delete(plane.path)).status).toBe(200);
    await expect.poll(() => filesOf(plane)).toEqual([`${last.id}.jsonl.gz.age`]);
    await expect.poll(async () => (await stranger.get(snapshotsIn('team-b', last.id))).body.keptUntil).toBeDefined();
    expect(await idsOf(stranger, 'team-b', 'ledger')).toEqual([last.id]);

    await disappears(stranger, 'team-b', 'ledger');
    await expect
      .poll(async () => (await stranger.post(cp('team-b'), { name: 'ledger', fromSnapshot: last.id })).status)
      .toBe(201);
    await expect.poll(async () => (await stranger.get(plane.path)).body.ready, { timeout: 150_000 }).toBe(true);
    plane = await enter('team-b', 'ledger');
    expect(await plane.client.get(CONFIG_MAPS, { namespace: 'default', name: 'balance' })).toBeDefined();
  });

  test("a tenant purges their own retained data in bulk, with its snapshots, and nobody else's", async () => {
    await snapshot(plane);
    const [half, busy] = await Promise.all([enter('team-b', 'half'), enter('team-b', 'busy')]);
    for (const each of [plane, half, busy]) await stranger.delete(each.path);
    await expect.poll(() => retained(stranger)).toEqual(['busy', 'half', 'ledger']);
    const clusterPaths = [plane.clusterPath, half.clusterPath, 'no-such-path'];

    const refused = (await editor.post('/retained-data/purges', { clusterPaths })).body.items.map(({ error }) => error);
    expect(refused).toEqual(Array(3).fill({ code: 'Forbidden', message: refused[2].message }));
    const { items } = (await stranger.post('/retained-data/purges', { clusterPaths })).body;
    expect(items.map(({ error }) => error?.code)).toEqual([undefined, undefined, 'Forbidden']);
    await expect.poll(() => retained(admin), { timeout: 150_000 }).toEqual(['busy']);
    await expect.poll(() => filesOf(plane)).toEqual([]);
    expect((await stranger.get('/deleted-control-planes?name=half')).body.items).toMatchObject([{ data: 'erased' }]);
  });

  test('a namespace that is made again inherits no snapshot', async () => {
    const [id] = (await admin.get(snapshotsIn('team-b'))).body.items
      .filter(({ complete }) => complete)
      .map((each) => each.id);
    await platform.kube.delete(NAMESPACES, { name: 'team-b' });
    await expect.poll(() => platform.kube.get(NAMESPACES, { name: 'team-b' }), { timeout: 150_000 }).toBeUndefined();
    await platform.kube.create(NAMESPACES, { metadata: { name: 'team-b' } });
    await expect.poll(async () => (await admin.get(snapshotsIn('team-b'))).body.items).toEqual([]);
    expect(refusal(await admin.post(cp('team-b'), { name: 'heir', fromSnapshot: id }))).toEqual([
      404,
      'NotFound',
      'fromSnapshot',
    ]);
  });
});
