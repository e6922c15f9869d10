import { describe, expect, test } from 'vitest';
import { MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS, WEBHOOK_CONFIGURATION } from '@/lib/admission/configuration';
import { CONFIG_MAPS, NAMESPACES, RBAC_GROUP, ROLE_BINDINGS, ROLES } from '@/lib/kube/resources';
import { kubeconfigPermission } from '@/lib/rbac/permissions';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { ERASURE_FORMAT } from '@/lib/snapshots/erasure';
import { SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { readRecord, STATE_NAMESPACE } from '@/lib/state';
import { Records } from '@/server/cluster/records';
import { cp, refusal } from '../support/api';
import { disappears } from '../support/eventually';
import { addControlPlane } from '../support/inside';
import {
  admin,
  descriptionsOf,
  editor,
  enter,
  filesOf,
  owner,
  platform,
  restore,
  serve,
  snapshot,
  snapshotsIn,
  stranger,
} from './world';

const idsOf = async (api, namespace, name) =>
  (await api.get(`${snapshotsIn(namespace)}?controlPlane=${name}`)).body.items.map(({ id }) => id);
const retained = async (api) => (await api.get('/retained-data')).body.items.map(({ name }) => name).sort();
const DAY = 86_400_000;
const refOf = (id) => ({ namespace: STATE_NAMESPACE, name: `snapshot-${id}` });
const changeSnapshot = (id, changes) =>
  new Records(platform.kube, SNAPSHOT_FORMAT).change(id, (journal) => ({ ...journal, ...changes }));
const recordOf = (id) =>
  platform.kube.get(CONFIG_MAPS, refOf(id)).then((record) => record && readRecord(SNAPSHOT_FORMAT, record));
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
    await changeSnapshot(earlier, { history: anHourAgo });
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
    await expect.poll(() => descriptionsOf(plane)).toMatchObject(Array(2).fill({ holder: { namespace: 'team-b' } }));
  });

  test('a Destroy by kubectl keeps every snapshot for 30 days, for the tenant and not for the next of that name', async () => {
    await stranger.delete(`${plane.path}/protection`);
    await stranger.patch(plane.path, { deletionPolicy: 'Destroy' });
    const last = await snapshot(plane, { purpose: 'last' });
    const [destroyed, ids] = [plane, await idsOf(stranger, 'team-b', 'ledger')];
    await platform.kube.delete(CONTROL_PLANES, { namespace: 'team-b', name: 'ledger' });
    await expect.poll(async () => (await recordOf(manual.id)).destroyedAt).toBeDefined();
    const { keptUntil } = (await stranger.get(snapshotsIn('team-b', manual.id))).body;
    expect((Date.parse(keptUntil) - Date.now()) / DAY).toBeCloseTo(30, 2);
    expect([await idsOf(stranger, 'team-b', 'ledger'), filesOf(plane).length]).toEqual([ids, 3]);
    await expect.poll(() => descriptionsOf(plane)).toMatchObject(Array(3).fill({ destroyedAt: expect.any(String) }));

    await disappears(stranger, 'team-b', 'ledger');
    await expect
      .poll(async () => (await stranger.post(cp('team-b'), { name: 'ledger', fromSnapshot: last.id })).status)
      .toBe(201);
    await expect.poll(async () => (await stranger.get(plane.path)).body.ready, { timeout: 150_000 }).toBe(true);
    plane = await enter('team-b', 'ledger');
    expect(await plane.client.get(CONFIG_MAPS, { namespace: 'default', name: 'balance' })).toBeDefined();
    expect(await idsOf(stranger, 'team-b', 'ledger')).toEqual([]);
    expect(await idsOf(stranger, 'team-b', 'ledger&destroyed=true')).toEqual(ids);

    // The editor of team-a is given the new ledger alone.
    const metadata = { namespace: 'team-b', name: 'ledger-only' };
    const { group, resource, subresource, verb } = kubeconfigPermission({});
    const rule = { apiGroups: [group], resources: [`${resource}/${subresource}`], verbs: [verb] };
    await platform.kube.create(ROLES, { metadata, rules: [{ ...rule, resourceNames: ['ledger'] }] });
    await platform.kube.create(ROLE_BINDINGS, {
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: metadata.name },
      subjects: [{ kind: 'ServiceAccount', namespace: 'people', name: 'editor' }],
    });
    await expect.poll(async () => (await editor.get(`${snapshotsIn('team-b')}?controlPlane=ledger`)).status).toBe(200);
    expect(await idsOf(editor, 'team-b', 'ledger&destroyed=true')).toEqual([]);
    expect((await editor.delete(snapshotsIn('team-b', last.id))).status).toBe(403);
    expect((await editor.post(`${plane.path}/restores`, { snapshot: last.id })).status).toBe(404);
    await platform.kube.delete(ROLE_BINDINGS, metadata);

    await changeSnapshot(manual.id, { destroyedAt: new Date(Date.now() - 30.1 * DAY).toISOString() });
    await expect.poll(() => filesOf(destroyed)).toHaveLength(2);
    const keptIn = (namespace) => `/namespaces/${namespace}/kept-snapshots/${destroyed.clusterPath}`;
    expect((await editor.delete(keptIn('team-a'))).status).toBe(404);
    await expect.poll(() => recordOf(manual.id)).toBeUndefined();
    const { plan } = (await stranger.delete(`${keptIn('team-b')}?dryRun=true`)).body;
    expect(plan).toMatchObject({ typeToConfirm: 'ledger', effects: [{ type: 'erased', what: 'snapshot', count: 2 }] });
    const ofOne = (await stranger.delete(`${snapshotsIn('team-b', last.id)}?dryRun=true`)).body.plan;
    expect(refusal(await stranger.delete(`${keptIn('team-b')}?confirm=${ofOne.confirmation}`))[1]).toBe('PlanChanged');
    expect(filesOf(destroyed)).toHaveLength(2);
    expect((await stranger.delete(`${keptIn('team-b')}?confirm=${plan.confirmation}`)).status).toBe(200);
    expect(filesOf(destroyed)).toEqual([]);
    await expect.poll(() => descriptionsOf(destroyed)).toEqual([]);
  });

  test('deleted while Planedeck was stopped, it keeps its snapshots unless their erasure was asked for', async () => {
    const planes = await Promise.all(['unseen', 'erased'].map((name) => addControlPlane(admin, 'team-a', name)));
    for (const each of planes) await editor.patch(each.path, { deletionPolicy: 'Destroy' });
    const [kept] = await Promise.all(planes.map((each) => snapshot(each)));
    const { uid, clusterPath } = (await editor.get(planes[1].path)).body;
    await platform.planedeck.stop('SIGKILL');
    // While it is registered, a webhook that does not answer refuses every delete.
    for (const type of [MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS])
      await platform.kube.delete(type, { name: WEBHOOK_CONFIGURATION });
    await new Records(platform.kube, ERASURE_FORMAT).change(uid, () => ({
      controlPlane: { namespace: 'team-a', name: 'erased', uid },
      clusterPath,
      snapshots: [],
      askedAt: new Date().toISOString(),
    }));
    for (const name of ['unseen', 'erased']) {
      await expect.poll(() => platform.kube.delete(CONTROL_PLANES, { namespace: 'team-a', name })).toBeUndefined();
      await expect.poll(() => platform.kube.get(CONTROL_PLANES, { namespace: 'team-a', name })).toBeUndefined();
    }
    await serve();

    const deleted = async (api) => (await api.get('/deleted-control-planes?name=unseen')).body.items;
    await expect
      .poll(() => deleted(editor), { timeout: 60_000 })
      .toMatchObject([{ data: 'erased', clusterPath: kept.clusterPath }]);
    expect(await deleted(stranger)).toEqual([]);
    expect((await editor.get(snapshotsIn('team-a', kept.id))).body.keptUntil).toBeDefined();
    await expect.poll(() => new Records(platform.kube, ERASURE_FORMAT).fetch(uid)).toBeUndefined();
    expect(planes.map((each) => filesOf(each).length)).toEqual([1, 0]);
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
    await expect.poll(() => retained(admin), { timeout: 150_000 }).toEqual(['busy', 'erased', 'unseen']);
    await expect.poll(() => filesOf(plane)).toEqual([]);
    expect((await stranger.get('/deleted-control-planes?name=half')).body.items).toMatchObject([{ data: 'erased' }]);
  });

  test('a create that takes up retained data says so, and an expiry that would erase it must be confirmed', async () => {
    const [{ clusterPath }] = (await stranger.get('/retained-data')).body.items;
    const planOf = async (body) => (await stranger.post(`${cp('team-b')}?dryRun=true`, body)).body.plan;
    const data = { what: 'cluster path', part: 'data', names: [clusterPath] };
    expect(await planOf({ name: 'busy' })).toMatchObject({ effects: [] });
    expect(await planOf({ name: 'heir', clusterPath, reattach: true })).toMatchObject({
      effects: [{ type: 'taken-over', ...data }],
    });
    expect(await planOf({ name: 'busy', deletionPolicy: 'Destroy', expiresIn: 3600 })).toMatchObject({
      typeToConfirm: 'busy',
      effects: [
        { type: 'erased', onDeletion: true, ...data },
        { type: 'expires', fate: 'erased' },
      ],
    });
    const created = await stranger.post(cp('team-b'), { name: 'heir', clusterPath, reattach: true });
    expect([created.status, created.body.clusterPath]).toEqual([201, clusterPath]);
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
