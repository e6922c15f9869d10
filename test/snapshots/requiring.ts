import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { OWN } from '@/lib/fleet/schedules';
import { CONFIG_MAPS, NAMESPACES, typeMeta } from '@/lib/kube/resources';
import { CLASSES, CONTROL_PLANES } from '@/lib/schemas/kinds';
import { SCHEDULE_ANNOTATIONS } from '@/lib/schemas/lifetime';
import { newJournal, SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { Records } from '@/server/cluster/records';
import { refusal } from '../support/api';
import { addControlPlane } from '../support/inside';
import { admin, cli, editor, filesOf, platform, restore, snapshot, snapshotsIn } from './world';

/* An organisation of its own, so that its limit and its class touch no other topic. */

const [DAY, MIB] = [86_400, 2 ** 20];
const [ORGANISATION, PROJECT] = ['bank', 'bank-cards'];
const ref = { namespace: PROJECT, name: 'vault' };
const noise = { metadata: { namespace: 'default', name: 'noise' } };
let plane, manual;

const scheduled = async () =>
  (await editor.get(snapshotsIn(PROJECT))).body.items.filter(({ purpose }) => purpose === 'scheduled');
const complete = async () => (await scheduled()).filter((each) => each.complete).map(({ id }) => id);
const usageIn = async (namespace, api = editor) => (await api.get(`/namespaces/${namespace}/snapshot-usage`)).body;
const setLimit = (bytes, api = admin, name = ORGANISATION) =>
  api.call('PUT', `/tenants/${name}/snapshot-limit`, { bytes });
const schedules = async () => (await editor.get(plane.path)).body.snapshotSchedules;
const findings = async () =>
  (await editor.get(`/findings?namespace=${PROJECT}`)).body.items.filter(({ code }) => code.startsWith('Snapshot'));

/** Makes it look as if every scheduled snapshot had been asked for a day earlier. The newest changes last. */
async function passDay() {
  for (const { id } of (await scheduled()).toReversed())
    await new Records(platform.kube, SNAPSHOT_FORMAT).change(id, ({ history: [first, ...rest], ...journal }) => ({
      ...journal,
      history: [{ ...first, at: new Date(Date.parse(first.at) - DAY * 1000).toISOString() }, ...rest],
    }));
}

describe('requiring', () => {
  test('a class requires snapshots, which the fleet shows and no tenant can delete', async () => {
    await admin.post('/tenants', { name: ORGANISATION });
    await admin.post('/tenants', { name: PROJECT, parent: ORGANISATION });
    await admin.post(`/tenants/${PROJECT}/members`, {
      kind: 'ServiceAccount',
      namespace: 'people',
      name: 'editor',
      role: 'editor',
    });
    plane = await addControlPlane(admin, PROJECT, ref.name);
    const without = async () =>
      (await editor.get(`/control-planes?namespace=${PROJECT}&snapshotOlderThan=${DAY}`)).body.total;
    await expect.poll(without).toBe(1);

    const unreadable = { metadata: { name: 'gold', annotations: { [SCHEDULE_ANNOTATIONS.every]: 'daily' } }, spec: {} };
    // As kubectl sends it. The webhook is not asked about writes under Planedeck's own field manager.
    const path = `/apis/${CLASSES.group}/${CLASSES.version}/${CLASSES.plural}`;
    const body = { ...typeMeta(CLASSES), ...unreadable };
    await expect(platform.kube.request({ method: 'POST', path, body })).rejects.toThrow(/5m or more/);
    await admin.post('/classes', { name: 'gold', snapshotSchedule: { every: DAY, keep: 2 } });
    await editor.patch(plane.path, { className: 'gold' });
    await expect.poll(complete).toHaveLength(1);
    const [{ id, createdAt }] = await scheduled();
    expect([await without(), (await editor.get(plane.path)).body.lastSnapshotAt]).toEqual([0, createdAt]);
    expect((await editor.get(`/control-planes.csv?namespace=${PROJECT}`)).text).toContain(createdAt);

    for (const reply of [
      await editor.delete(snapshotsIn(PROJECT, id)),
      await editor.delete(`${plane.path}?eraseSnapshots=true`),
    ])
      expect(reply.body.error).toMatchObject({
        code: 'Protected',
        message: expect.stringContaining('"gold" requires'),
      });
    expect((await admin.delete(`${snapshotsIn(PROJECT, id)}?dryRun=true`)).status).toBe(200);
  });

  test('the schedule goes on after kubectl has taken the class away, and the plan of a weaker one says what goes', async () => {
    await platform.kube.patch(CONTROL_PLANES, ref, { spec: { classRef: null } });
    await expect.poll(schedules).toEqual([{ source: 'class', name: 'gold', isEarlier: true, every: DAY, keep: 2 }]);
    expect(refusal(await editor.delete(`${plane.path}/earlier-schedules`))[1]).toBe('Forbidden');
    await passDay();
    await expect.poll(complete).toHaveLength(2);

    const effectsOf = async (snapshotSchedule) =>
      (await admin.patch('/classes/gold?dryRun=true', { snapshotSchedule })).body.plan.effects;
    const erasure = [{ type: 'erased', part: 'older scheduled snapshots', names: [`${PROJECT}/vault`] }];
    expect(await effectsOf({ every: DAY, keep: 1 })).toMatchObject(erasure);
    expect(await effectsOf({ every: 3600, keep: 2 })).toMatchObject(erasure);
    expect(await effectsOf({ every: 3600, keep: 48 })).toEqual([]);
  });

  test('a project shares the limit of its organisation, which stops a file while it is written', async () => {
    expect([(await setLimit(4 * MIB, editor)).status, (await setLimit(4 * MIB, admin, PROJECT)).status]).toEqual([
      403, 422,
    ]);
    expect((await setLimit(4 * MIB)).body).toMatchObject({ usedBytes: 2 * MIB, ownBytes: 0, limitBytes: 4 * MIB });
    await plane.client.create(CONFIG_MAPS, noise);
    manual = await snapshot(plane);
    expect(await usageIn(PROJECT)).toEqual({
      usedBytes: 3 * MIB,
      ownBytes: 3 * MIB,
      limitBytes: 4 * MIB,
      usualLimitBytes: 20 * 2 ** 30,
    });

    const large = [1, 2].map((number) => ({
      metadata: { namespace: 'default', name: `large-${number}` },
      data: { noise: randomBytes(700_000).toString('base64') },
    }));
    for (const each of large) await plane.client.create(CONFIG_MAPS, each);
    const files = filesOf(plane);
    expect(await snapshot(plane)).toMatchObject({ phase: 'Failed', error: expect.stringContaining('limit of 4 MiB') });
    expect(filesOf(plane)).toEqual(files);
    expect((await usageIn('team-a')).limitBytes).toBe(20 * 2 ** 30);
  });

  test('a restore that has no room for its undo says so, and goes on without one', async () => {
    await plane.client.delete(CONFIG_MAPS, noise.metadata);
    const refused = await cli(`restore ${PROJECT}/vault ${manual.id} --prune`);
    expect([refused.code, refused.stderr]).toEqual([
      5,
      expect.stringMatching(/no room.*Nothing was changed.*--without-undo/),
    ]);
    expect((await editor.get(`${plane.path}/restores`)).body.items).toMatchObject([{ undoFailed: true }]);
    expect(await plane.client.get(CONFIG_MAPS, noise.metadata)).toBeUndefined();

    const request = { prune: true, withoutUndo: true };
    const { plan } = await restore(plane, manual, { ...request, dryRun: true });
    expect(plan.effects).toContainEqual(expect.objectContaining({ note: expect.stringContaining('cannot be undone') }));
    const done = await cli(`restore ${PROJECT}/vault ${manual.id} --prune --without-undo`);
    expect([done.code, done.stdout]).toEqual([0, expect.stringContaining('It cannot be undone')]);
    expect(await plane.client.get(CONFIG_MAPS, noise.metadata)).toBeDefined();
  });

  test('over the limit a full schedule goes on, and one that needs more room is a finding until it has that', async () => {
    await setLimit(MIB);
    const [newer] = await complete();
    await passDay();
    await expect.poll(complete).toEqual([expect.not.stringMatching(newer), newer]);

    const action = { type: 'schedule', snapshotSchedule: { every: DAY, keep: 1 } };
    const { targets } = (await editor.post('/bulk-previews', { action, filter: { namespace: PROJECT } })).body;
    expect((await editor.post('/bulk-changes', { action, targets })).status).toBe(202);
    await expect
      .poll(findings)
      .toMatchObject([{ code: 'SnapshotsFailing', message: expect.stringContaining('limit') }]);
    await setLimit(null);
    await snapshot(plane);
    await expect.poll(findings).toEqual([]);
  });

  test('a platform admin ends the schedule, which erases nothing, and Status has tried the store', async () => {
    const kept = await complete();
    expect((await admin.delete(`${plane.path}/earlier-schedules`)).body).toEqual({ released: 1 });
    expect((await cli(`schedule ${PROJECT}/vault --off`)).stdout).toContain('has no schedule');
    expect([await schedules(), await complete()]).toEqual([[], kept]);
    await expect
      .poll(async () => (await admin.get('/status')).body.items)
      .toContainEqual(expect.objectContaining({ id: 'snapshot-store', level: 'ok' }));
  });

  test('a tenant can cancel a snapshot of their own schedule, and not one that a class requires', async () => {
    const namespaceUid = (await platform.kube.get(NAMESPACES, { name: PROJECT })).metadata.uid;
    // Without its control plane's UID a job waits, so it cannot end before it is cancelled.
    async function waiting(scheduledFor: string[]) {
      const job = newJournal({ clusterPath: plane.clusterPath, holder: { ...ref, namespaceUid } }, 'planedeck');
      await new Records(platform.kube, SNAPSHOT_FORMAT).create(job.id, { ...job, purpose: 'scheduled', scheduledFor });
      await expect.poll(async () => (await editor.get('/jobs')).body.items.map(({ id }) => id)).toContain(job.id);
      return `/jobs/${job.id}`;
    }
    const required = await waiting([OWN, 'class/gold']);
    expect(refusal(await editor.delete(required))[1]).toBe('Protected');
    expect((await admin.delete(required)).status).toBe(200);
    expect((await editor.delete(await waiting([OWN]))).status).toBe(200);
  });
});
