import { describe, expect, test } from 'vitest';
import { readProxyRequest } from '../access/request';
import { BOOKKEEPING_BYTES, costOf, growthOf, mayExpand, sumOf, writeKindOf } from './cost';
import { Bucket, otherRates, readableRate, shareOf } from './rate';
import { EMPTY_ROOM, mayStayUntold, measuredRoom, SETTLE_MS, shortageOf, withWrites } from './room';
import { requireRoomForClone, restoreRefusal } from './snapshots';

const CORE = '/api/v1/namespaces/default';
const APPLY = 'application/apply-patch+yaml';
const amount = (bytes, at = 0) => ({ objects: 1, bytes, at });

test.each([
  ['POST', `${CORE}/configmaps`, '', 'create', 'create'],
  ['POST', `${CORE}/configmaps?dryRun=All`, '', undefined, undefined],
  ['POST', `${CORE}/configmaps?dryRun=`, '', 'create', 'create'],
  ['PUT', `${CORE}/endpoints/a`, '', 'upsert', undefined],
  ['PATCH', `${CORE}/configmaps/a`, APPLY, 'upsert', undefined],
  ['PATCH', `${CORE}/configmaps/a`, 'application/merge-patch+json', 'change', undefined],
  ['PATCH', `${CORE}/pods/a/status`, APPLY, 'change', undefined],
  ['POST', `${CORE}/serviceaccounts`, '', 'create', undefined],
  ['POST', '/apis/coordination.k8s.io/v1/namespaces/kube-system/leases', '', 'create', undefined],
  ['POST', `${CORE}/pods/a/eviction`, '', undefined, undefined],
  ['POST', `${CORE}/pods/a/binding`, '', 'bind', 'bind'],
  ['PUT', `${CORE}/finalize`, '', 'change', undefined],
  ['POST', '/apis/authorization.k8s.io/v1/widgets', '', 'create', 'create'],
  ['POST', '/apis/authorization.k8s.io/v1/tokenreviews', '', 'create', 'create'],
  ['POST', '/apis/authorization.k8s.io/v9/subjectaccessreviews', '', 'create', 'create'],
  ['POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', '', undefined, undefined],
  ['DELETE', `${CORE}/configmaps`, '', undefined, undefined],
  ['GET', `${CORE}/configmaps`, '', undefined, undefined],
])('%s %s %s is %s, and from the controllers %s', (method, path, type, ...expected) => {
  const asked = readProxyRequest(method, `/k8s/a/b${path}`);
  expect([false, true].map((isControllers) => writeKindOf(asked, type, isControllers))).toEqual(expected);
});

const PROTOBUF = 'application/vnd.kubernetes.protobuf';

test.each([
  ['configmaps', PROTOBUF, 'abc', 3],
  ['configmaps', PROTOBUF, '"\n\x01', 10],
  ['configmaps', 'application/json', '<a>', 13],
  ['secrets', PROTOBUF, '\x01\x02\x03', 4],
  ['secrets', 'application/json', '"stringData"', 16],
])('%s in %s: %j counts as it will be measured', (type, contentType, text, bytes) => {
  const cost = (body) => costOf('create', Buffer.from(body), type, contentType).bytes;
  expect(cost(text) - cost('')).toBe(bytes);
});

test.each([
  [APPLY, 'a: &a x\nb: *a', true],
  [APPLY, 'a: "*"', false],
  ['application/json', '["&", "*", "copy"]', false],
  ['application/json-patch+json', '[{"op":"copy"}]', true],
  ['application/json-patch+json', '[{"op":"\\u0063opy"}]', true],
  ['application/json-patch+json', '[{"op":"remove"}]', false],
])('%s: %j may expand: %s', (contentType, text, expected) => {
  expect(mayExpand(Buffer.from(text), contentType)).toBe(expected);
});

test.each([
  ['a finalizer removed', { metadata: { resourceVersion: '10', managedFields: [{ manager: 'new' }] } }, false],
  ['a condition', { metadata: { finalizers: ['a'] }, status: { conditions: [{ type: 'Ready' }] } }, true],
  ['a label', { metadata: { finalizers: ['a'], labels: { a: 'b' } } }, true],
])('growth: %s', (_, after, grows) => {
  expect(growthOf({ metadata: { finalizers: ['a'], resourceVersion: '9' } }, after) > 0).toBe(grows);
});

test('the status of an object that is being deleted may grow a little', () => {
  const metadata = { deletionTimestamp: '2027-01-01T00:00:00Z' };
  const grows = (bytes) => growthOf({ metadata }, { metadata, status: 'x'.repeat(bytes) }) > 0;
  expect([1000, BOOKKEEPING_BYTES].map(grows)).toEqual([false, true]);
});

test.each([
  [{ maxObjects: 12 }, amount(5), undefined],
  [{ maxObjects: 10 }, amount(5), /to 10 objects. It holds 10 objects, and the restore would add 1 object\./],
  [{ maxBytes: 1 }, amount(-5), undefined],
  [{ maxBytes: NaN }, amount(5), /cannot be read/],
  [{ maxBytes: NaN, isMissing: true }, amount(5), /"small" does not exist/],
])('a restore within %j that adds %j', async (limits, growth, refusal) => {
  const measure = async () => ({ objects: 10, bytes: 100 });
  expect(await restoreRefusal({ className: 'small', ...limits }, growth, measure)).toEqual(
    refusal && expect.stringMatching(refusal),
  );
});

test.each([
  [{}, undefined],
  [{ 'planedeck.dev/max-bytes': '2Mi', 'planedeck.dev/max-objects': '300' }, undefined],
  [{ 'planedeck.dev/max-bytes': '1Mi' }, /holds 2 MiB, and the class "small" allows 1 MiB/],
  [{ 'planedeck.dev/max-objects': '299' }, /holds 300 objects/],
  [{ 'planedeck.dev/max-objects': 'few' }, /cannot be read/],
])('a clone into a class with %j', (annotations, refusal) => {
  const check = () =>
    requireRoomForClone({ metadata: { name: 'small', annotations } }, { objects: 300, bytes: 2 * 2 ** 20 });
  if (refusal) expect(check).toThrow(refusal);
  else expect(check).not.toThrow();
});

describe('room', () => {
  const room = (base, ...writes) => ({ ...EMPTY_ROOM, base, writes });
  test.each([
    ['an exact fit', { maxBytes: 100 }, room(amount(90)), [], undefined],
    ['a full one', { maxBytes: 100 }, room(amount(91)), [], { of: 'bytes', isCertain: true }],
    ["others' writes", { maxBytes: 100 }, room(amount(50), amount(41)), [], { isCertain: false }],
    ['its own writes', { maxBytes: 100 }, room(amount(50)), [amount(41)], { isCertain: false }],
    ['its own, measured since', { maxBytes: 100 }, room(amount(50, SETTLE_MS)), [amount(41)], undefined],
    ['no measurement', { maxBytes: 100 }, room(undefined), [], undefined],
    ['no measurement, a tenth used', { maxBytes: 100 }, room(undefined, amount(1)), [], { isCertain: false }],
    ['objects', { maxObjects: 1 }, room(amount(0)), [], { of: 'objects', isCertain: true }],
    ['an unreadable limit', { maxObjects: NaN }, room(amount(0)), [], { isCertain: true }],
  ])('%s', (_, limits, stored, untold, expected) => {
    expect(shortageOf(limits, stored, untold, amount(10))).toEqual(expected && expect.objectContaining(expected));
  });

  test('too many objects do not keep one from growing', () => {
    expect(
      shortageOf({ maxObjects: 1 }, room({ ...amount(0), objects: 5 }), [], { objects: 0, bytes: 9 }),
    ).toBeUndefined();
  });

  test('only a later measurement clears writes, and only those that had time to land', () => {
    const stored = room(amount(1, 5000), amount(2, 6000), amount(3, 9000));
    expect(measuredRoom(stored, amount(0, 4000))).toEqual(stored);
    expect(measuredRoom(stored, amount(7, 10_000))).toEqual(room(amount(7, 10_000), amount(3, 9000)));
  });

  test('the list of writes stays short and loses nothing', () => {
    const writes = Array.from({ length: 500 }, (_, index) => amount(3, index * 700));
    const joined = writes.reduce((all, each) => withWrites(all, [each]), []);
    expect([joined.length <= 60, sumOf(joined), joined.at(-1).at]).toEqual([true, sumOf(writes), writes.at(-1).at]);
  });

  test('a replica keeps a hundredth to itself', () => {
    expect([10, 11].map((bytes) => mayStayUntold({ maxBytes: 1000 }, amount(bytes)))).toEqual([true, false]);
  });
});

describe('rate', () => {
  test('after a burst requests wait in line, and one that is refused takes no turn', () => {
    const bucket = new Bucket();
    const turns = Array.from({ length: 45 }, () => bucket.take(10, 1000, 0));
    expect(turns.filter(({ wait }) => wait === 0).length).toBe(30);
    expect(turns.filter(({ isTaken }) => isTaken).length).toBe(40);
    expect(bucket.take(10, 20_000, 0)).toEqual({ wait: 1100, isTaken: true });
    expect(bucket.take(10, 0, 1200)).toEqual({ wait: 0, isTaken: true });
  });

  test.each([
    [[], 100],
    [[10], 90],
    [[100], 50],
    [[50, 50, 50], 25],
  ])('beside replicas at %j, one gets %i of 100', (rates, share) => {
    const told = rates.map((rate, index) => ({ replica: `${index}`, rate, at: 9000 }));
    const ignored = [
      { replica: 'own', rate: 99, at: 9000 },
      { replica: 'gone', rate: 99, at: 0 },
    ];
    expect(shareOf(100, otherRates({ ...EMPTY_ROOM, rates: [...told, ...ignored] }, 'own', 10_000))).toBe(share);
  });

  test('an unreadable rate is the lowest', () => expect(readableRate(NaN)).toBe(1));
});
