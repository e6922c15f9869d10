import { expect, test } from 'vitest';
import { cutTexts } from '../fit';
import { CONTROL_PLANES, ENDPOINTS, REGISTRATIONS } from '../schemas/kinds';
import { buildRecord, readRecord } from '../state';
import { writeEvents } from './changes';
import { ACTIVITY_CAP, APPEND, joinActivity, newestFirst, OLDER_ACTIVITY_FORMAT, withoutOtherTenants } from './record';

const dev = (spec = {}, metadata = {}) => ({ metadata: { namespace: 'a', name: 'dev', ...metadata }, spec });
const lines = (...write) =>
  writeEvents(...write).map(({ namespace, controlPlane, action }) => `${namespace}/${controlPlane} ${action}`);

test.each([
  [undefined, dev(), 'created the control plane dev'],
  [dev(), undefined, 'deleted the control plane dev'],
  [dev(), dev({ deletionPolicy: 'Destroy' }), 'set the deletion policy to Destroy'],
  [dev({ deletionPolicy: 'Destroy' }), dev(), 'removed the deletion policy'],
  [
    dev({ classRef: { name: 'x' } }),
    dev({ classRef: { name: 'y' }, virtual: { clusterPath: 'p' } }),
    'set the class to y, set the cluster path to p',
  ],
  [
    dev({}, { labels: { a: '1', b: '2' } }),
    dev({}, { labels: { a: '' } }),
    'set the label a to "", removed the label b',
  ],
  [dev(), dev({}, { annotations: { note: 'a secret' } }), 'changed the annotation note'],
])('a write of a control plane is put in words: %#', (before, after, action) =>
  expect(lines(CONTROL_PLANES, before, after)).toEqual([`a/dev ${action}`]),
);

test('a write that changed nothing is no entry', () =>
  expect(lines(CONTROL_PLANES, dev({ mode: 'Virtual' }), dev({ mode: 'Virtual' }, { resourceVersion: '2' }))).toEqual(
    [],
  ));

test("a Registration's entry is its control plane's, and an Endpoint's shows no URL", () => {
  const registration = (services) => dev({ controlPlaneRef: { name: 'web' }, services });
  expect(lines(REGISTRATIONS, registration(['Scheduler']), registration([]))).toEqual([
    'a/web edited the Registration dev: changed services',
  ]);
  expect(lines(ENDPOINTS, dev({ endpoint: 'https://a' }), dev({ endpoint: 'https://me:secret@b' }))).toEqual([
    'a/undefined edited the Endpoint dev: changed endpoint',
  ]);
});

const entry = (action, at = '1') => ({ at, user: 'ann', action, request: 'GET /' });

test('repeats are counted', () =>
  expect(APPEND.planedeck([], [entry('b', '2'), entry('b'), entry('b'), entry('a')])).toEqual([
    { ...entry('b', '2'), count: 3 },
    entry('a'),
  ]));

test('records are merged newest first', () => {
  const records = ['741', '', '985', '63', '2'].map((times) => [...times].map((at) => entry('a', at)));
  expect([...newestFirst(records)].map(({ at }) => at).join('')).toBe('987654321');
});

test('the record keeps the newest, and long entries take only the room of their own user', () => {
  const long = '語\u0001'.repeat(5000);
  const flood = Array.from({ length: 300 }, (_, at) => ({
    at: String(at),
    user: long,
    action: at + long,
    request: long,
  }));
  const entries = APPEND.planedeck([], cutTexts([entry('a'), ...flood.toReversed()]));
  expect([entries.length, entries[1].at]).toEqual([ACTIVITY_CAP, '299']);

  const record = buildRecord(OLDER_ACTIVITY_FORMAT, 'x', { entries: [...entries.slice(1), entry('a')] });
  expect(Buffer.byteLength(record.data.older)).toBeLessThan(132_000);
  const kept = readRecord(OLDER_ACTIVITY_FORMAT, record).entries;
  expect([kept[0].at, kept.at(-1)]).toEqual(['299', entry('a')]);
});

test('entries that were copied to the older ones count once, whether or not their record has been deleted', () => {
  const older = { entries: [entry('a')], copied: { uid: 'first', entries: [entry('b', '2')] } };
  const joined = (uid, content) => joinActivity('kubectl', older, uid && { metadata: { uid }, content });
  const twice = { ...entry('b', '3'), count: 2 };
  expect(joined(undefined)).toEqual([entry('b', '2'), entry('a')]);
  expect(joined('first', [twice])).toEqual([twice, entry('a')]);
  expect(joined('second', [entry('b', '3')])).toEqual([twice, entry('a')]);
});

test.each([
  ['POST /namespaces/theirs/control-planes/dev/move', 'POST /namespaces/…/control-planes/dev/move'],
  ['POST /tenants/theirs/adopt', 'POST /tenants/…/adopt'],
  ['the Organisation theirs', 'the Organisation …'],
  ['POST /namespaces/here/control-planes', 'POST /namespaces/here/control-planes'],
  ['DELETE /tenants/mine', 'DELETE /tenants/mine'],
])('the request %s names no tenant that its reader cannot see', (request, shown) => {
  expect(withoutOtherTenants({ namespace: 'here', request }, new Set(['mine'])).request).toBe(shown);
});
