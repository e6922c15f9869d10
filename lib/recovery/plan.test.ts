import { describe, expect, test } from 'vitest';
import { claimRecord } from '../claims/claim';
import { DESTROYED_FORMAT, destroyedRef } from '../claims/destroyed';
import { EXPIRY_ANNOTATION, expiryOf, PROTECTED_ANNOTATION } from '../schemas/lifetime';
import { buildRecord } from '../state';
import { FleetWithTenants } from '../tenants/fleet';
import { tenantRecord } from '../tenants/record';
import { memberBinding } from '../tenants/subjects';
import { Tree } from '../tenants/tree';
import { collectState, vanishingTenants } from './collect';
import { markOf, RecoveryPlan } from './plan';
import { reportOn } from './report';
import { completedBy, joined, nameOfItem, ORIGIN_ANNOTATION, PARTS, piecesOf, spreadFor, stateSchema } from './state';

const NOW = Date.UTC(2030, 0, 1);

function cluster(name: string) {
  const fleet = new FleetWithTenants({});
  const world = {
    fleet,
    namespace: (its: string, more = {}) =>
      fleet.namespaces.set({ metadata: { name: its, uid: `${name}-${its}`, ...more } }),
    tree: (...entries) =>
      fleet.forest.stored.records.set(
        tenantRecord('tenants-all', {
          tree: new Tree(entries.map((each) => ({ uid: `${name}-${each.name}`, ...each }))),
        }),
      ),
    claim: (path: string, namespace: string, its: string) =>
      fleet.claimRecords.set(
        claimRecord({ path, holder: fleet.claims.holderFor({ namespace, name: its }), seen: true, claimedAt: '' }),
      ),
    controlPlane(namespace: string, its: string, clusterPath = `${namespace}-${its}`) {
      fleet.controlPlanes.set({ metadata: { namespace, name: its, uid: its }, spec: { virtual: { clusterPath } } });
      if (!fleet.claims.of(clusterPath)) world.claim(clusterPath, namespace, its);
    },
    destroy: (path: string) =>
      fleet.destroyedRecords.set(buildRecord(DESTROYED_FORMAT, destroyedRef(path).name, { paths: new Set([path]) })),
    state: () => stateSchema.parse(JSON.parse(JSON.stringify(collectState(fleet, fleet.forest, () => undefined)))),
    plan: (saved, left = undefined) => new RecoveryPlan(saved, fleet, fleet.forest, new Set(), left),
  };
  return world;
}

function lost() {
  const old = cluster('old');
  for (const name of ['acme', 'shop', 'globex']) old.namespace(name);
  old.tree({ name: 'acme', quota: 5 }, { name: 'shop', parent: 'acme', quota: 2 }, { name: 'globex' });
  old.controlPlane('shop', 'prod');
  old.controlPlane('globex', 'data');
  old.claim('retained', 'globex', 'gone');
  old.destroy('erased');
  old.fleet.forest.bindings.set(memberBinding('acme', { kind: 'User', name: 'ada' }, 'owner'));
  old.fleet.forest.bindings.set(
    memberBinding('globex', { kind: 'ServiceAccount', namespace: 'acme', name: 'ci' }, 'editor'),
  );
  old.fleet.forest.organisations.set({ metadata: { name: 'acme' }, spec: { adopt: true } });
  return old;
}

const leftIn = (plan: RecoveryPlan) =>
  PARTS.flatMap((part) =>
    plan.saved[part].flatMap((item) =>
      typeof plan.verdictOn(part, item) === 'object' ? `${part} ${nameOfItem(item).split(':')[0]}` : [],
    ),
  );

describe('what a recovery leaves out', () => {
  test.each([
    ['nothing, in a new cluster', () => undefined, []],
    [
      "all that hangs on a namespace that is another team's now",
      (fresh) => fresh.namespace('acme'),
      [
        ...['namespaces acme', 'namespaces shop', 'tenants acme', 'tenants shop', 'controlPlanes shop/prod'],
        ...['members acme/planedeck-owner', 'members globex/planedeck-editor', 'organisations acme'],
      ],
    ],
    [
      'nothing, once an admin has vouched for it',
      (fresh) => fresh.namespace('acme', { annotations: { [ORIGIN_ANNOTATION]: 'old-acme' } }),
      [],
    ],
    [
      'a control plane whose path is taken',
      (fresh) => [fresh.namespace('other'), fresh.controlPlane('other', 'x', 'shop-prod')],
      ['claims shop-prod', 'controlPlanes shop/prod'],
    ],
    ['a control plane whose path is destroyed', (fresh) => fresh.destroy('globex-data'), ['controlPlanes globex/data']],
    [
      'the Destroy of a path that is in use here',
      (fresh) => [fresh.namespace('other'), fresh.controlPlane('other', 'x', 'erased')],
      ['destroyed erased'],
    ],
  ])('%s', (_, prepare, left) => {
    const fresh = cluster('new');
    prepare(fresh);
    expect(leftIn(fresh.plan(lost().state()))).toEqual(left);
  });

  test('a control plane that only shared a path, and with it the snapshots there', () => {
    const old = lost();
    old.controlPlane('globex', 'intruder', 'shop-prod');
    expect(leftIn(cluster('new').plan(old.state()))).toEqual(['controlPlanes globex/intruder']);
  });

  test('what has been deleted since a recovery finished', () => {
    const [saved, fresh] = [lost().state(), cluster('new')];
    fresh.namespace('globex', { annotations: { [ORIGIN_ANNOTATION]: 'old-globex' } });
    const plan = fresh.plan(saved, new Set([markOf('claims', saved.claims[2])]));
    expect(PARTS.flatMap((part) => plan.missing(part).map(nameOfItem))).toEqual(['retained']);
    expect([plan.effects(NOW), reportOn(plan, () => ({})).controlPlanes]).toEqual([[], []]);
  });
});

test('a claim goes only to the namespace that was saved', () => {
  const [saved, fresh] = [lost().state(), cluster('new')];
  fresh.namespace('shop', { annotations: { [ORIGIN_ANNOTATION]: 'old-shop' } });
  fresh.namespace('globex');
  expect(saved.claims.map((claim) => fresh.plan(saved).holderOf(claim).namespaceUid)).toEqual([
    'new-shop',
    'old-globex',
    'old-globex',
  ]);
});

test.each([
  ['passed', -60, {}, 7 * 86_400],
  ['about to pass', 60, {}, 7 * 86_400],
  ['hours away', 7200, {}, 7200],
  ['held off by protection', -60, { [PROTECTED_ANNOTATION]: 'true' }, -60],
])('an expiry that is %s', (_, seconds, more, after) => {
  const saved = lost().state();
  const annotations = { [EXPIRY_ANNOTATION]: new Date(NOW + seconds * 1000).toISOString(), ...more };
  const object = { ...saved.controlPlanes[0], metadata: { ...saved.controlPlanes[0].metadata, annotations } };
  expect(expiryOf(cluster('new').plan(saved).revived(object, NOW))).toBe(NOW + after * 1000);
});

test("a class of the new cluster does not turn a control plane's Retain into Destroy", () => {
  const [saved, fresh] = [lost().state(), cluster('new')];
  saved.classes.push({ metadata: { name: 'starter' }, spec: { deletionPolicy: 'Retain' } });
  fresh.fleet.classes.set({ metadata: { name: 'starter' }, spec: { deletionPolicy: 'Destroy' } });
  const object = { ...saved.controlPlanes[0], spec: { classRef: { name: 'starter' } } };
  expect(fresh.plan(saved).revived(object, NOW).spec.deletionPolicy).toBe('Retain');
  expect(fresh.plan(saved).differing('classes')).toEqual(['starter']);
});

test('the schedule that a class of the new cluster lacks is reported until it is set again', () => {
  const [saved, fresh] = [lost().state(), cluster('new')];
  const annotations = { 'planedeck.dev/snapshot-every': '1h' };
  saved.classes.push({ metadata: { name: 'starter', annotations }, spec: {} });
  const notes = (left = undefined) => reportOn(fresh.plan(saved, left), () => ({})).notes.join();
  expect(notes()).not.toContain('starter');

  fresh.fleet.classes.set({ metadata: { name: 'starter' }, spec: {} });
  expect(fresh.plan(saved).differing('classes')).toEqual(['starter']);
  for (const left of [undefined, new Set()]) expect(notes(left)).toMatch(/starter required .* every 1h, keeping 7/);

  fresh.fleet.classes.set({ metadata: { name: 'starter', annotations: { ...annotations, other: 'x' } }, spec: {} });
  expect(notes()).not.toContain('starter');
});

test('a tenant is vanishing unless Planedeck is deleting it', () => {
  const old = lost();
  old.tree({ name: 'acme' }, { name: 'shop', busySince: 'now' }, { name: 'globex' });
  for (const name of ['shop', 'globex']) old.namespace(name, { deletionTimestamp: 'now' });
  expect(vanishingTenants(old.fleet.forest)).toEqual(['globex']);
});

test('a cluster that was lost during its own recovery is completed from the earlier one', () => {
  const half = cluster('half');
  half.namespace('globex', { annotations: { [ORIGIN_ANNOTATION]: 'old-globex' } });
  half.namespace('acme');
  half.tree({ name: 'globex', quota: 9 }, { name: 'acme' });
  const state = completedBy(half.state(), lost().state());
  expect(state.tenants).toMatchObject([
    { name: 'globex', quota: 9 },
    { name: 'acme', uid: 'half-acme' },
  ]);
  const plan = cluster('new').plan(state);
  expect(plan.missing('controlPlanes').map(nameOfItem)).toEqual(['globex/data']);
  expect([state.members, state.organisations, state.claims.length]).toEqual([[], [], 3]);
});

test('one change in a fleet of 10,000 alters one small piece, and the pieces make up the whole', () => {
  const old = lost();
  for (let index = 0; index < 10_000; index++) old.controlPlane('globex', `plane-${index}`);
  const before = old.state();
  const spread = spreadFor(before);
  const texts = new Set(piecesOf(before, spread).map((piece) => JSON.stringify(piece)));
  const edited = old.fleet.controlPlanes.get({ namespace: 'globex', name: 'plane-7' });
  old.fleet.controlPlanes.delete(edited.metadata);
  old.fleet.controlPlanes.set({ ...edited, metadata: { ...edited.metadata, labels: { tier: 'gold' } } });
  const pieces = piecesOf(old.state(), spread);
  const changed = pieces.filter((piece) => !texts.has(JSON.stringify(piece)));
  expect(changed).toHaveLength(1);
  expect(changed[0].controlPlanes.length).toBeLessThan(200);
  expect(joined(pieces.map((piece) => stateSchema.parse(piece))).controlPlanes).toHaveLength(10_002);
});
