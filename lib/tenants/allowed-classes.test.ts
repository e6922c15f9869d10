import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Scene } from '@/test/support/scene';
import { planMove } from '../migration/plan-move';
import { organisationObject } from '../organisations/export';
import { withDeclaredClasses } from '../organisations/import';
import { specFaults, wantedTree } from '../organisations/wanted';
import {
  ALLOWED_CLASSES_ANNOTATION,
  allowedClassesOf,
  escapesPlatform,
  isWithin,
  newlyWithoutClass,
  withAllowedClasses,
} from './allowed-classes';
import { declarationEvents } from './events';
import { FleetWithTenants } from './fleet';
import { quotaObject } from './quota';
import { rebuiltEntries } from './rebuild';
import { tenantRecord } from './record';
import { EMPTY_TREE, Tree } from './tree';

const entry = (name, parent, allowedClasses, classesSetBy) => ({
  name,
  uid: name,
  parent,
  allowedClasses,
  classesSetBy,
});

const TREE = new Tree([
  entry('acme', undefined, ['a', 'b', 'c'], 'platform'),
  entry('own', 'acme', ['a', 'z']),
  entry('fixed', 'acme', ['a', 'b'], 'platform'),
  entry('leaf', 'fixed'),
  entry('twig', 'own'),
  entry('free'),
]);

function fleetOf(tree) {
  const fleet = new FleetWithTenants({});
  for (const { name, uid } of tree.entries) fleet.namespaces.set({ metadata: { name, uid } });
  fleet.forest.stored.records.set(tenantRecord('tenants-acme', { tree }));
  return fleet;
}

test.each([
  ['own', ['b', 'a', 'a'], false, ['a', 'b']],
  ['own', undefined, false, ['a', 'b', 'c']],
  ['own', ['d'], false, 'ClassNotAllowed'],
  ['own', ['d'], true, 'ClassNotAllowed'],
  ['fixed', ['a'], false, ['a']],
  ['fixed', ['c'], false, 'Forbidden'],
  ['fixed', undefined, false, 'Forbidden'],
  ['fixed', ['c'], true, ['c']],
  ['leaf', [], false, []],
])('setting %s to %j, as the platform: %s, gives %j', (name, list, isPlatform, outcome) => {
  const set = () => allowedClassesOf(withAllowedClasses(TREE, TREE.get(name), list, isPlatform), name);
  if (Array.isArray(outcome)) expect(set()).toEqual(outcome);
  else expect(set).toThrow(expect.objectContaining({ code: outcome }));
});

test.each([
  ['twig', 'acme', false],
  ['leaf', 'acme', true],
  ['own', 'free', true],
  ['own', undefined, true],
  ['fixed', 'free', false],
  ['free', 'acme', false],
])('moving %s under %s escapes the platform: %s', (name, parent, escapes) => {
  expect(escapesPlatform(TREE, TREE.with({ ...TREE.get(name), parent }), name)).toBe(escapes);
});

test('no series of changes by owners widens what the platform has set', () => {
  const name = fc.constantFrom(...TREE.entries.map((each) => each.name));
  const list = fc.option(fc.subarray(['a', 'b', 'c', 'd']), { nil: undefined });
  const steps = fc.array(fc.tuple(fc.constantFrom('set', 'move', 'forget'), name, name, list), { maxLength: 12 });
  const bounds = { acme: 'abc', own: 'abc', twig: 'abc', fixed: 'ab', leaf: 'ab' };
  const after = (tree, [action, one, parent, classes]) => {
    if (!tree.get(one) || !tree.get(parent)) return tree;
    if (action === 'forget') return tree.without(one);
    const moved = tree.with({ ...tree.get(one), parent });
    if (action === 'move')
      return tree.line(parent).includes(tree.get(one)) || escapesPlatform(tree, moved, one) ? tree : moved;
    try {
      return withAllowedClasses(tree, tree.get(one), classes, false);
    } catch {
      return tree;
    }
  };
  const holds = (all) => {
    const tree = all.reduce(after, TREE);
    return Object.entries(bounds).every(
      ([each, bound]) => !tree.get(each) || isWithin(allowedClassesOf(tree, each), [...bound]),
    );
  };
  fc.assert(fc.property(steps, holds), { seed: 1, numRuns: 500 });
});

test('a change to a list is told for each tenant that it reaches', () => {
  const [fleet, told] = [fleetOf(TREE), []];
  fleet.allowedClassChanges.add((name) => told.push(name));
  const tree = withAllowedClasses(TREE, TREE.get('acme'), ['a'], true);
  fleet.forest.stored.records.set(tenantRecord('tenants-acme', { tree }));
  expect(told).toEqual(['acme', 'fixed', 'leaf']);
});

test('a record that is lost or unreadable lifts no list, and a relink brings the list back', () => {
  const fleet = fleetOf(TREE);
  const annotations = { [ALLOWED_CLASSES_ANNOTATION]: 'a,b', 'planedeck.dev/parent': '' };
  fleet.quotas.set(quotaObject('leaf', undefined, annotations));
  fleet.forest.stored.records.set({ ...tenantRecord('tenants-acme', { tree: TREE }), data: { tenants: '?' } });
  expect(fleet.allowedClassesIn('leaf')).toEqual(['a', 'b']);
  fleet.forest.stored.records.replace([]);
  expect(rebuiltEntries(fleet.forest, EMPTY_TREE)).toMatchObject([{ name: 'leaf', allowedClasses: ['a', 'b'] }]);
});

test('an Organisation lifts only the lists that it gave, and a spreadsheet lifts none', () => {
  const tree = TREE.without('free');
  const apply = (present, object) => wantedTree(fleetOf(present).forest, present, object, () => 0, new Date());
  const lists = (each) => tree.entries.map(({ name }) => allowedClassesOf(each, name)?.join(''));
  const exported = organisationObject(fleetOf(tree).forest, 'acme');
  const projects = exported.spec.projects.map(({ name, parent }) => ({ name, parent }));
  const silent = { ...exported, spec: { adopt: true, projects } };
  const declared = apply(tree, exported);

  expect(specFaults(exported, 'kplane-cp-')).toEqual([]);
  expect(apply(declared, exported)).toBe(declared);
  for (const same of [
    declared,
    apply(tree, silent),
    apply(declared, withDeclaredClasses(silent, fleetOf(declared).forest)),
  ])
    expect(lists(same)).toEqual(['abc', 'a', 'ab', 'ab', 'a']);
  expect(lists(apply(declared, silent)).filter(Boolean)).toEqual([]);
});

test('an Organisation whose project widens its list contradicts itself', () => {
  const projects = [{ name: 'one' }, { name: 'two', parent: 'one', allowedClasses: ['a', 'b'] }];
  const faults = specFaults({ metadata: { name: 'acme' }, spec: { allowedClasses: ['a'], projects } }, 'kplane-cp-');
  expect(faults.map(({ details }) => details.field)).toEqual(['spec.projects.1.allowedClasses']);
});

test.each([
  ['starter', ['starter'], []],
  ['starter', ['edge'], ['ClassNotAllowed']],
  [undefined, ['edge'], ['ClassRequired']],
  [undefined, undefined, []],
])('moving a control plane of the class %s to a tenant held to %j is blocked by %j', (className, list, codes) => {
  const scene = new Scene();
  scene.user.create('a/dev', { className });
  scene.reconcile('a/dev');
  scene.namespace('b');
  const tenants = [tenantRecord('tenants-b', { tree: new Tree([entry('b', undefined, list)]) })];
  const request = { controlPlanes: [{ namespace: 'a', name: 'dev' }], namespace: 'b' };
  expect(planMove({ ...scene.survey(), tenants }, request).blockers.map(({ code }) => code)).toEqual(codes);
});

test.each([
  [['a'], 0],
  [['b'], 2],
  [['c'], 4],
  [[], 0],
])('narrowing an organisation to %j leaves %d projects with no class, besides what it says itself', (list, count) => {
  const after = withAllowedClasses(TREE, TREE.get('acme'), list, true);
  expect(newlyWithoutClass(TREE, after, 'acme')).toBe(count);
});

test('Activity has the list that a tenant from Git begins with, and a search for "class" finds it', () => {
  expect(declarationEvents(undefined, TREE.get('acme')).map(({ action }) => action)).toEqual([
    'created the organisation acme',
    expect.stringMatching(/^let acme use only the classes a, b/),
  ]);
});
