import { expect, test } from 'vitest';
import { readProxyRequest } from '../access/request';
import { buildRecord, readRecord } from '../state';
import {
  entryOf,
  holdsType,
  measurementOf,
  METER_FORMAT,
  typesHeld,
  typesLike,
  withEntry,
  withLastKnown,
} from './record';
import { mayChangeSize, nextInRound } from './when';

const NOW = Date.parse('2027-01-01T12:00:00Z');
const MINUTE = 60_000;
const size = (type: string, objects: number, bytes: number) => ({ type, objects, bytes, unlisted: false });
const unlisted = (type: string) => ({ type, objects: null, bytes: null, unlisted: true });
const entry = (sizes, more = {}) => entryOf({ uid: 'u', path: 'p', at: NOW, ...more }, sizes);

test('an unlisted type keeps its last figures, and is never zero', () => {
  const sizes = [unlisted('a.example.com'), unlisted('b.example.com'), size('pods', 2, 50)];
  expect(measurementOf(entry(withLastKnown(sizes, entry([size('b.example.com', 3, 900)]))))).toEqual({
    objects: 5,
    bytes: 950,
    measuredAt: '2027-01-01T12:00:00.000Z',
    incomplete: true,
    omittedTypes: 0,
    types: [{ ...size('b.example.com', 3, 900), unlisted: true }, size('pods', 2, 50), unlisted('a.example.com')],
  });
});

test.each([
  ['widgets.example.com', true],
  ['gets.example.com', false],
  ['widgets.example', false],
  ['broken.example.com', true],
  ['pods', true],
  ['services', false],
  ['secrets', undefined],
])('whether it holds %s is %s', (type, expected) => {
  const sizes = [
    size('widgets.example.com', 0, 0),
    size('pods', 1, 9),
    ...['secrets', 'broken.example.com'].map(unlisted),
  ];
  expect([holdsType(entry(sizes), type), holdsType(undefined, type)]).toEqual([expected, undefined]);
});

test('a full shard drops the smallest types of those that have the most, and keeps every total', () => {
  const many = Array.from({ length: 1000 }, (_, index) => size(`t${index}.${'x'.repeat(200)}.com`, 1, index));
  const modest = entry([size('pods', 1, 9)]);
  const shard = [modest, ...Array.from({ length: 60 }, (_, index) => entry(many, { uid: `u${index}` }))];
  const [first, second] = readRecord(METER_FORMAT, buildRecord(METER_FORMAT, 'shard', shard));
  const { objects, types, omittedTypes } = measurementOf(second);
  expect(first).toEqual(modest);
  expect([objects, types.length + omittedTypes, types[0]]).toEqual([1000, 1000, many[999]]);
  expect([holdsType(second, many[999].type), holdsType(second, many[0].type)]).toEqual([true, undefined]);
});

test.each([
  ['an earlier one', -1000, NOW],
  ['a later one', 1000, NOW + 1000],
  ['one by a wrong clock', 10 * MINUTE, NOW],
])('of a measurement and %s, the right one stays', (_, offset, kept) => {
  expect(withEntry([entry([], { at: NOW + offset })], entry([]), NOW).map(({ at }) => at)).toEqual([kept]);
});

test.each([
  ['POST /api/v1/namespaces/a/configmaps', 201, false, true],
  ['DELETE /api/v1/namespaces/a/configmaps', 200, false, true],
  ['POST /api/v1/namespaces/a/configmaps', 504, false, true],
  ['POST /api/v1/namespaces/a/configmaps', 403, false, false],
  ['GET /api/v1/namespaces/a/configmaps', 200, false, false],
  ['POST /apis/authorization.k8s.io/v1/selfsubjectaccessreviews', 201, false, false],
  ['PUT /apis/coordination.k8s.io/v1/namespaces/a/leases/b', 200, true, false],
  ['PUT /apis/coordination.k8s.io/v1/namespaces/a/leases/b', 200, false, true],
  ['POST /api/v1/namespaces/a/pods', 201, true, true],
])('%s with %i, by controllers: %s, calls for a measurement: %s', (line, status, isControllers, expected) => {
  const [method, path] = line.split(' ');
  expect(mayChangeSize(readProxyRequest(method, `/k8s/a/b${path}`), status, { isControllers })).toBe(expected);
});

const plane = (uid: string, namespace: string, ageMs = 60 * MINUTE, ready = 'True') => ({
  metadata: { uid, namespace, name: uid, creationTimestamp: new Date(NOW - ageMs).toISOString() },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});

test.each([
  ['the unmeasured first', { a: 50 }, {}, [], 'b'],
  ['then the oldest', { a: 20, b: 50 }, {}, [], 'b'],
  ['none that is fresh', { a: 5, b: 5 }, {}, [], undefined],
  ['one that failed after the others', { b: 20 }, { a: 3 }, [], 'b'],
  ['none that has just failed', { b: 5 }, { a: 1 }, [], undefined],
  ['one of a tenant at a time', {}, {}, ['x'], 'b'],
  ['two at a time', {}, {}, ['v', 'w'], undefined],
])('the round takes %s', (_, measuredAgo, triedAgo, underWay, expected) => {
  const times = (ago) => Object.entries(ago).map(([uid, minutes]) => [uid, NOW - minutes * MINUTE]);
  const planes = [plane('new', 'z', 1000), plane('failing', 'z', MINUTE, 'False'), plane('a', 'x'), plane('b', 'y')];
  const measured = new Map(times(measuredAgo).map(([uid, at]) => [uid, { at }]));
  const round = { measured, triedAt: new Map(times(triedAgo)), underWay: new Set(underWay), now: NOW };
  expect(nextInRound(planes, round)?.metadata.uid).toBe(expected);
});

test.each([
  ['deploy', ['deployments.apps']],
  ['networkpolicy', ['networkpolicies.networking.k8s.io']],
  ['deployments.extensions', ['deployments.apps']],
  ['deployments.apps', []],
  ['apps', []],
  ['y', []],
])('%s could mean %j', (type, expected) => {
  const held = entry([size('deployments.apps', 1, 9), size('networkpolicies.networking.k8s.io', 1, 5)]);
  expect(typesLike(held, type)).toEqual(expected);
});

test('a built-in type that could not be listed is not known to be held', () => {
  const held = entry([size('pods', 1, 9), unlisted('a.example.com'), unlisted('jobs.batch')]);
  expect([typesHeld(held), typesHeld(undefined)]).toEqual([['pods', 'a.example.com'], []]);
});
