import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planOf } from '../plan/plan';
import { Cascade } from './cascade';
import { CRD_TYPE } from './contents';
import { MOST_PLAN_CHARACTERS, storedPlan } from './stored-plan';

/** Its name is its UID. */
const live = (type, name, namespace?, owners = []) => ({ type, kind: type, name, namespace, uid: name, owners });
const OBJECTS = [
  live(CRD_TYPE, 'cogs.example.com'),
  live('namespaces', 'shop'),
  live('cogs.example.com', 'cog', 'blog'),
  live('configmaps', 'child', 'blog', ['cog']),
  live('configmaps', 'grandchild', 'blog', ['child', 'long-gone']),
  live('configmaps', 'shared', 'blog', ['cog', 'other']),
  live('configmaps', 'other', 'blog'),
  live('configmaps', 'settings', 'shop'),
  live('serviceaccounts', 'default', 'shop'),
  live('pods', 'pod', 'shop', ['settings']),
];
const named = (names) => OBJECTS.filter(({ name }) => names.includes(name));

test.each([
  [['cogs.example.com'], ['cog crd', 'child owner', 'grandchild owner']],
  [
    ['cog', 'other'],
    ['child owner', 'shared owner', 'grandchild owner'],
  ],
  [['other'], []],
  [
    ['shop', 'settings'],
    ['default namespace', 'pod namespace'],
  ],
])('removing %j takes %j along', (removed, followers) => {
  const found = new Cascade(OBJECTS).followersOf(named(removed));
  expect(found.map(({ object, goesWith }) => `${object.name} ${goesWith}`)).toEqual(followers);
});

test.each([
  [[], ['cogs.example.com', 'shop']],
  [['settings'], ['cogs.example.com']],
  [['cog', 'pod'], ['shop']],
])('where %j are expected, %j hold something else', (expected, containers) => {
  const found = new Cascade(OBJECTS).withStrangers(OBJECTS.slice(0, 2), ({ name }) => expected.includes(name));
  expect(found.map(({ name }) => name)).toEqual(containers);
});

test('the followers are what a garbage collector would take, pass after pass', () => {
  const index = fc.nat(11).map(String);
  fc.assert(
    fc.property(fc.array(fc.array(index, { maxLength: 3 }), { maxLength: 12 }), fc.array(index), (owners, removed) => {
      const objects = owners.map((its, at) =>
        live(
          'pods',
          String(at),
          'a',
          its.filter((uid) => uid in owners),
        ),
      );
      let left = objects.filter(({ uid }) => !removed.includes(uid));
      for (let pass = 0; pass < objects.length; pass++)
        left = left.filter((each) => each.owners.length === 0 || left.some(({ uid }) => each.owners.includes(uid)));
      const roots = objects.filter(({ uid }) => removed.includes(uid));
      const followers = new Cascade(objects).followersOf(roots).map(({ object }) => object);
      expect(objects.filter((each) => !roots.includes(each) && !followers.includes(each))).toEqual(left);
    }),
    { seed: 23, numRuns: 500 },
  );
});

test.each([
  [1, 3],
  [3, 3_000],
  [2_000, 2],
])('the plan for %i kinds of %i objects fits a journal, and counts and confirms the same', (kinds, each) => {
  const effects = Array.from({ length: kinds * each }, (_, at) => ({
    type: 'erased',
    what: `Kind${at % kinds} object`,
    name: `${'n'.repeat(300)}${at}`,
  }));
  const plan = planOf(effects, 'prod');
  const stored = storedPlan(plan);
  expect(JSON.stringify(stored.effects).length).toBeLessThanOrEqual(MOST_PLAN_CHARACTERS);
  expect(stored.effects.reduce((sum, { count }) => sum + count, 0)).toBe(kinds * each);
  expect({ ...stored, effects: [] }).toEqual({ ...plan, effects: [] });
  expect(stored.effects.every(({ names }) => names.length > 1)).toBe(true);
});
