import { describe, expect, test } from 'vitest';
import { bindRole } from '@/lib/install/roles';
import { CLUSTER_ROLE_BINDINGS, CONFIG_MAPS, CRDS, NAMESPACES, SECRETS, SERVICE_ACCOUNTS } from '@/lib/kube/resources';
import { LEFT_OUT } from '@/lib/snapshots/contents';
import { describeItem } from '@/lib/snapshots/item';
import { cp, refusal } from '../support/api';
import { addCrd } from '../support/inside';
import { admin, begin, cli, editor, ended, prod, restore, serve, snapshot, snapshotsIn } from './world';

const inPlans = (name) => ({ namespace: 'plans', name });
const add = (type, name, more = {}) =>
  prod.client.create(type, { kind: type.kind, ...apiOf(type), metadata: inPlans(name), ...more });
const apiOf = ({ group, version }) => ({ apiVersion: group ? `${group}/${version}` : version });
const find = (type, name) => prod.client.get(type, inPlans(name));
const crdOf = ({ plural, group }) => ({ name: `${plural}.${group}` });
const preview = (from, more = {}) => restore(prod, from, { ...more, dryRun: true });
const confirm = async (from, { plan }, more = {}) =>
  ended(await begin(prod, 'restores', { snapshot: from.id, ...more }, admin, `?confirm=${plan.confirmation}`));
const undo = ({ undo: id, chosen }) => restore(prod, { id }, { ...chosen, prune: true });
const erased = ({ plan }) =>
  plan.effects
    .filter(({ type, what }) => type === 'erased' && what !== 'snapshot')
    .flatMap(({ what, part, names }) => names.map((name) => `${part ? 'overwrite' : 'remove'} ${what} ${name}`))
    .sort();
const pruning = { prune: true, namespaces: ['plans'] };
let base;

describe('planning', () => {
  test('pruning only a CRD shows its objects and what they own, and the undo brings them all back', async () => {
    await prod.client.create(NAMESPACES, { metadata: { name: 'plans' } });
    await expect.poll(() => find(SERVICE_ACCOUNTS, 'default')).toBeDefined();
    await add(CONFIG_MAPS, 'settings', { data: { colour: 'blue' } });
    base = await snapshot(prod);
    const cogs = await addCrd(prod.client, 'Cog', 'plans.example.com');
    const [{ apiVersion, kind, metadata }] = await Promise.all(['a', 'b', 'c'].map((name) => add(cogs, name)));
    const ownerReferences = [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
    await add(CONFIG_MAPS, 'owned', { metadata: { ...inPlans('owned'), ownerReferences } });

    const choice = { prune: true, objects: [{ type: 'CustomResourceDefinition', ...crdOf(cogs) }] };
    const shown = await preview(base, choice);
    expect([shown.counts.remove, shown.plan.typeToConfirm]).toEqual([4, 'prod']);
    expect(erased(shown)).toEqual([
      'remove Cog object plans/a',
      'remove Cog object plans/b',
      'remove Cog object plans/c',
      'remove ConfigMap object plans/owned',
      'remove CustomResourceDefinition object cogs.plans.example.com',
    ]);
    const pruned = await confirm(base, shown, choice);
    expect(pruned).toMatchObject({ complete: true, counts: { remove: 4 }, plan: shown.plan });
    await expect.poll(() => prod.client.get(CRDS, crdOf(cogs))).toBeUndefined();

    expect(await undo(pruned)).toMatchObject({ complete: true });
    const { items } = await prod.client.list(cogs);
    expect(items.map((each) => each.metadata.name)).toEqual(['a', 'b', 'c']);
    expect((await find(CONFIG_MAPS, 'owned')).metadata.ownerReferences[0].uid).toBe(items[0].metadata.uid);
  });

  test('a restore whose plan has grown changes nothing, and gives the new plan', async () => {
    await prod.client.patch(CONFIG_MAPS, inPlans('settings'), { data: { colour: 'red' } });
    const shown = await preview(base, pruning);
    expect(erased(shown)).toContain('overwrite ConfigMap object plans/settings');
    await add(CONFIG_MAPS, 'late');
    const snapshots = (await admin.get(snapshotsIn('team-a'))).body.items.length;

    const refused = await confirm(base, shown, pruning);
    expect(refused).toMatchObject({ phase: 'Failed', planChanged: true, counts: { remove: 0 } });
    expect(erased(refused)).toEqual([...erased(shown), 'remove ConfigMap object plans/late'].sort());
    expect((await find(CONFIG_MAPS, 'settings')).data).toEqual({ colour: 'red' });
    expect((await admin.get(snapshotsIn('team-a'))).body.items.length).toBeLessThanOrEqual(snapshots);

    expect(await confirm(base, refused, pruning)).toMatchObject({ complete: true, counts: { remove: 5, change: 1 } });
    expect(await find(CONFIG_MAPS, 'late')).toBeUndefined();
  });

  test('undoing a restore of one namespace removes the CRD that it created, unless others use that now', async () => {
    const bolts = await addCrd(prod.client, 'Bolt', 'plans.example.com');
    await add(bolts, 'one');
    const withBolts = await snapshot(prod);
    await prod.client.delete(CRDS, crdOf(bolts));
    await expect.poll(() => prod.client.get(CRDS, crdOf(bolts))).toBeUndefined();

    const restored = await restore(prod, withBolts, { namespaces: ['plans'] });
    const undone = await undo(restored);
    expect([restored.counts.create, undone.counts.remove, undone.complete]).toEqual([2, 2, true]);
    await expect.poll(() => prod.client.get(CRDS, crdOf(bolts))).toBeUndefined();

    const again = await restore(prod, withBolts, { namespaces: ['plans'] });
    await add(bolts, 'other', { metadata: { namespace: 'default', name: 'other' } });
    expect((await undo(again)).skipped).toMatchObject([{ ...crdOf(bolts), reason: expect.stringContaining('stays') }]);
    expect((await prod.client.list(bolts)).items.map(({ metadata }) => metadata.name)).toEqual(['other']);
  });

  test('the plan names what goes with a namespace, who regains a role, and the undo that is pushed out', async () => {
    const binding = bindRole('view', { kind: 'User', name: 'former' });
    await prod.client.create(CLUSTER_ROLE_BINDINGS, binding);
    const bound = await snapshot(prod);
    await prod.client.delete(CLUSTER_ROLE_BINDINGS, binding.metadata);
    await prod.client.create(NAMESPACES, { metadata: { name: 'brief' } });
    await prod.client.create(SECRETS, {
      metadata: { namespace: 'brief', name: 'token', annotations: { 'kubernetes.io/service-account.name': 'robot' } },
      type: 'kubernetes.io/service-account-token',
    });
    await expect.poll(() => prod.client.get(SERVICE_ACCOUNTS, { namespace: 'brief', name: 'default' })).toBeDefined();
    const undos = (await admin.get(`${snapshotsIn('team-a')}?controlPlane=prod`)).body.items.filter(
      ({ purpose }) => purpose === 'undo',
    );

    const { code, stderr } = await cli(`restore prod ${bound.id} --prune --dry-run`);
    expect([code, ...stderr.split('\n').filter((line) => /^[!-] /.test(line))]).toEqual([
      0,
      `! This erases the snapshot ${undos[4].id}. Only the latest 5 snapshots from before a restore are kept.`,
      '! This erases the Namespace object brief.',
      '! This erases the ServiceAccount object brief/default.',
      '! This erases the Secret object brief/token. Removing a namespace removes everything in it. An undo cannot bring this back.',
      '- The user former gains the ClusterRole view in the control plane team-a/prod.',
    ]);
  });

  test.each([
    ['it runs', false],
    ['no leader runs it', true],
  ])('a restore leaves alone what is created or changed after its check, while %s', async (_, isInterrupted) => {
    const group = `${isInterrupted ? 'later' : 'during'}.example.com`;
    // The restore waits for this CRD to go before it creates it again, which holds it just after its check.
    const gate = crdOf(await addCrd(prod.client, 'Gate', group));
    const saved = await snapshot(prod);
    const nuts = await addCrd(prod.client, 'Nut', group);
    await add(CONFIG_MAPS, 'planned');
    await prod.client.patch(CRDS, gate, { metadata: { finalizers: ['example.com/hold'] } });
    await prod.client.delete(CRDS, gate);

    const path = await begin(prod, 'restores', { snapshot: saved.id, prune: true });
    await expect.poll(async () => (await admin.get(path)).body.undo).toBeDefined();
    await add(CONFIG_MAPS, group);
    await add(nuts, 'late');
    await prod.client.patch(CONFIG_MAPS, inPlans('settings'), { data: { colour: group } });
    if (isInterrupted) await serve();
    await prod.client.patch(CRDS, gate, { metadata: { finalizers: null } });

    const { phase, skipped, leftOut } = await ended(path);
    expect([phase, await find(CONFIG_MAPS, 'planned')]).toEqual(['Succeeded', undefined]);
    expect([await find(CONFIG_MAPS, group), await find(nuts, 'late')]).not.toContain(undefined);
    expect((await find(CONFIG_MAPS, 'settings')).data).toEqual({ colour: group });
    const reported = [
      ...skipped.map(describeItem),
      ...(leftOut.find(({ reason }) => reason === LEFT_OUT.newer)?.examples ?? []),
    ];
    expect(reported).toEqual(
      expect.arrayContaining(['configmaps plans/settings', expect.stringContaining(`nuts.${group}`)]),
    );
  });

  test("a clone's plan names who can read its Secrets and could not read the original's", async () => {
    const body = { name: 'shared', fromSnapshot: base.id, expiresIn: 3600, deletionPolicy: 'Destroy' };
    const planIn = async (api, namespace) => (await api.post('/name-previews', { ...body, namespace })).body.plan;
    const expiry = { type: 'expires', fate: 'erased', isNew: true };
    expect(await planIn(editor, 'team-a')).toMatchObject({ effects: [expiry] });
    const shown = await planIn(admin, 'team-b');
    const gained = (name) => ({
      type: 'access-gained',
      access: 'admin access',
      who: { name },
      names: ['team-b/shared'],
    });
    expect(shown).toMatchObject({ effects: [expiry, gained('stranger')] });
    expect(shown.typeToConfirm).toBeUndefined();

    const member = { kind: 'User', name: 'visitor', role: 'editor' };
    expect((await admin.post('/tenants/team-b/members', member)).status).toBe(201);
    const dryRun = async () => (await admin.post(`${cp('team-b')}?dryRun=true`, body)).body.plan.effects;
    await expect.poll(dryRun).toMatchObject([expiry, gained('stranger'), gained('visitor')]);
    const refused = await admin.post(`${cp('team-b')}?confirm=${shown.confirmation}`, body);
    expect([refusal(refused)[1], refused.body.error.plan.effects.length]).toEqual(['PlanChanged', 3]);
    expect((await admin.get(cp('team-b', 'shared'))).status).toBe(404);
  });
});
