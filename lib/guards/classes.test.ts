import { describe, expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { completeNew, keepClass } from '../admission/defaults';
import { draftControlPlane } from '../control-planes/draft';
import { formatQuantity, parseQuantity } from '../schemas/class-limits';
import { expiryOf } from '../schemas/lifetime';
import { guard } from './guard';

const DEFAULT = { default: 'true' };
const WEEK = { 'max-lifetime': '7d' };

const classOf = (name, rules = {}) => ({
  metadata: {
    name,
    annotations: Object.fromEntries(Object.entries(rules).map(([key, value]) => [`planedeck.dev/${key}`, value])),
  },
  spec: {},
});

function fleetWith(classes, allowed = undefined) {
  const fleet = fleetOf({});
  fleet.classes.replace(Object.entries(classes).map(([name, rules]) => classOf(name, rules)));
  fleet.allowedClassesIn = (namespace) => (namespace === 'a' ? allowed : undefined);
  return fleet;
}

const codesOf = (problems) => problems.map(({ code }) => code);
const inClass = (name, more = {}) => plane('a/dev', { ...(name && { classRef: { name } }), ...more });

describe('a new control plane', () => {
  test.each([
    [{ x: {} }, undefined, undefined, undefined, []],
    [{ x: { 'default-lifetime': '1d', 'sleep-after': '1h' } }, undefined, undefined, undefined, []],
    [{ x: {}, y: DEFAULT }, undefined, undefined, 'y', []],
    [{ x: {}, y: DEFAULT }, undefined, 'x', 'x', []],
    [{ x: {}, y: { default: 'false' } }, undefined, undefined, undefined, []],
    [{ x: DEFAULT, y: DEFAULT }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: {}, y: WEEK }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: { 'max-idle': '7d' } }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: { 'max-objects': '10' } }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: { 'max-bytes': 'much' } }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: { 'max-request-rate': '5' } }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: { 'allow-destroy': 'false' } }, undefined, undefined, undefined, ['ClassRequired']],
    [{ x: {}, y: {} }, ['x'], 'x', 'x', []],
    [{ x: {}, y: {} }, ['x'], 'y', 'y', ['ClassNotAllowed']],
    [{ x: {} }, ['x'], undefined, undefined, ['ClassRequired']],
    [{ x: {}, y: DEFAULT }, ['x'], undefined, undefined, ['ClassRequired']],
    [{ x: {}, y: DEFAULT }, ['x', 'y'], undefined, 'y', []],
    [{ x: DEFAULT }, [], 'x', 'x', ['ClassNotAllowed']],
    [{ x: WEEK }, ['x', 'gone'], 'gone', 'gone', ['ClassNotFound']],
  ])('among %j, held to %j and naming %s, gets %s and %j', (classes, allowed, className, gets, codes) => {
    const fleet = fleetWith(classes, allowed);
    const { object, problems } = draftControlPlane({ namespace: 'a', name: 'dev', className }, fleet);
    expect([object.spec.classRef?.name, codesOf(problems)]).toEqual([gets, codes]);
    const admitted = completeNew(inClass(className), undefined, fleet);
    expect(admitted.spec.classRef?.name).toBe(gets);
    expect(codesOf(guard({ action: 'create', object: admitted }, fleet))).toEqual(codes);
  });

  test.each([
    [{ x: {}, y: {} }, undefined, 'Choose one of these classes: x, y.'],
    [{}, undefined, 'No class exists yet, so leave the class out.'],
    [{ x: {}, y: {} }, ['x', 'typo'], 'Choose one of these classes: x.'],
  ])('that misspells its class among %j, held to %j, is told: %s', (classes, allowed, wayOn) => {
    const input = { namespace: 'a', name: 'dev', className: 'typo' };
    expect(draftControlPlane(input, fleetWith(classes, allowed)).problems).toMatchObject([
      { message: `There is no class named "typo". ${wayOn}` },
    ]);
  });

  test('gets the lifetime of the default class', () => {
    const fleet = fleetWith({ x: { ...DEFAULT, ...WEEK } });
    const made = [
      draftControlPlane({ namespace: 'a', name: 'dev' }, fleet).object,
      completeNew(inClass(), undefined, fleet),
    ];
    expect(made.map((each) => Math.round((expiryOf(each) - Date.now()) / 86_400_000))).toEqual([7, 7]);
  });

  test('is told only of the classes that it may use', () => {
    const fleet = fleetWith({ x: {}, y: {}, z: {} }, ['y', 'x', 'gone']);
    const [{ message }] = draftControlPlane({ namespace: 'a', name: 'dev' }, fleet).problems;
    expect(message).toMatch(/these classes: x, y\.$/);
  });

  test('that purges a path or repairs one is given no class, and is not refused', () => {
    const fleet = fleetWith({ x: { ...DEFAULT, 'allow-destroy': 'false' } }, ['x']);
    const input = { namespace: 'a', name: 'dev', deletionPolicy: 'Destroy', keepsClass: true };
    expect(draftControlPlane(input, fleet)).toMatchObject({ object: { spec: { classRef: undefined } }, problems: [] });
  });
});

test.each([
  [{ x: {} }, undefined, 'x', undefined, []],
  [{ x: WEEK }, undefined, 'x', undefined, ['ClassRequired']],
  [{ x: WEEK }, undefined, 'x', 'gone', ['ClassNotFound']],
  [{ x: WEEK }, undefined, undefined, undefined, []],
  [{ x: {}, y: {} }, ['x'], 'x', 'y', ['ClassNotAllowed']],
  [{ x: {}, y: {} }, ['x'], 'y', 'y', []],
  [{ x: {}, y: {} }, ['x'], 'y', 'x', []],
  [{ x: {}, y: {} }, ['x'], 'y', undefined, ['ClassRequired']],
  [{ x: {}, y: {}, z: {} }, ['x'], 'y', 'z', ['ClassNotAllowed']],
])('among %j and held to %j, an edit from %s to %s gives %j', (classes, allowed, from, to, codes) => {
  const [fleet, previous] = [fleetWith(classes, allowed), inClass(from)];
  const object = inClass(to, { deletionPolicy: 'Retain' });
  expect(codesOf(guard({ action: 'update', object, previous }, fleet))).toEqual(codes);
  expect(guard({ action: 'delete', object: previous }, fleet)).toEqual([]);
});

test.each([
  [{ x: DEFAULT }, 'patch', 'x'],
  [{ x: {}, y: DEFAULT }, 'replace', 'x'],
  [{ x: {}, y: DEFAULT }, 'patch', undefined],
  [{ x: WEEK }, 'replace', 'x'],
  [{ x: {} }, 'replace', undefined],
])('among %j, a %s that leaves out the class x ends with %s', (classes, verb, name) => {
  const path = { virtual: { clusterPath: 'a--dev' } };
  const object = inClass(undefined, verb === 'patch' ? path : {});
  expect(keepClass(object, inClass('x', path), fleetWith(classes)).spec.classRef?.name).toBe(name);
});

test.each([
  ['new', { 'max-idle': '14d', 'max-objects': '5k', 'max-bytes': '1.5Gi', 'max-request-rate': '20' }, undefined],
  ['new', { 'max-idle': '0d' }, 'maxIdle'],
  ['new', { 'max-objects': '1.5' }, 'maxObjects'],
  ['new', { 'max-bytes': '200MB' }, 'maxBytes'],
  ['new', { 'max-request-rate': '0' }, 'maxRequestRate'],
  ['new', { default: 'yes' }, 'default'],
  ['new', DEFAULT, 'default'],
  ['x', DEFAULT, undefined],
])('writing the class %s with %j is refused at %s', (name, rules, field) => {
  const fleet = fleetWith({ x: DEFAULT });
  const change = { action: 'writeClass', object: classOf(name, rules), previous: fleet.classes.get({ name }) };
  expect(guard(change, fleet)[0]?.field).toBe(field);
});

test.each([
  ['200Mi', 200 * 2 ** 20],
  ['4350k', 4_350_000],
  ['1Ti', 2 ** 40],
  ['1025', 1025],
])('the quantity %s is %d', (text, value) => {
  expect([parseQuantity(text), formatQuantity(value)]).toEqual([value, text]);
});
