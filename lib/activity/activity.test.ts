import { expect, test } from 'vitest';
import { buildRecord } from '../state';
import { deedsOf } from './deeds';
import { ACTIVITY_CAP, ACTIVITY_FORMAT, appendActivity, newestFirst, readActivity } from './record';

const CP = '/namespaces/a/control-planes';
const KPLANE = '/apis/controlplane.kplane.dev/v1alpha1';
const user = (method, path, more = {}) => ({ method, path, asCaller: true, ...more });
const service = { method: 'POST', path: '/api/v1/namespaces/planedeck-system/configmaps', asCaller: false };
const create = (namespace) => user('POST', `${KPLANE}/namespaces/${namespace}/controlplanes`, { name: 'dev' });

test('a download that tells of itself is recorded, if it succeeded', () => {
  const told = [{ action: 'downloaded the backup' }];
  const download = { method: 'GET', path: '/migrations/x/backup', writes: [], told };
  expect([true, false].map((succeeded) => deedsOf({ ...download, succeeded }))).toEqual([told, []]);
});

test.each([
  ['GET', `${CP}/dev/kubeconfig`, [], true, ['a/dev downloaded the kubeconfig']],
  ['GET', `${CP}/dev/kubeconfig`, [], false, []],
  ['GET', `${CP}/dev/kubeconfig/info`, [], true, []],
  ['GET', `${CP}/kubeconfig`, [], true, []],
  ['GET', '/migrations/x', [service], true, []],
  ['POST', '/name-previews', [], true, []],
  ['POST', CP, [service, create('a')], true, ['a/dev created the control plane dev']],
  ['POST', CP, [service], false, []],
  [
    'DELETE',
    `${CP}/dev/registrations/r`,
    [user('DELETE', `${KPLANE}/namespaces/a/controlplaneregistrations/r`)],
    true,
    ['a/dev deleted the Registration r'],
  ],
  ['POST', `${CP}/dev/fixes/add-grant`, [service], true, ['a/dev applied the fix add-grant']],
  [
    'POST',
    '/anything',
    [create('a'), create('b')],
    false,
    ['a/dev created the control plane dev', 'b/dev created the control plane dev'],
  ],
  [
    'POST',
    '/anything',
    [user('POST', '/apis/example.com/v1/widgets', { kind: 'Widget', name: 'w' })],
    true,
    ['/ created the Widget w'],
  ],
  ['POST', `${CP}/dev/anything`, [service], true, [`a/dev called POST ${CP}/dev/anything`]],
])('%s %s', (method, path, writes, succeeded, expected) => {
  const deeds = deedsOf({ method, path, writes, succeeded, told: [] });
  expect(
    deeds.map(({ namespace = '', controlPlane = '', action }) => `${namespace}/${controlPlane} ${action}`),
  ).toEqual(expected);
});

const entry = (action, at = '1') => ({ at, user: 'ann', action, request: 'GET /' });

test('repeats are counted', () =>
  expect(appendActivity([], [entry('a'), entry('b'), entry('b'), entry('b', '2')])).toEqual([
    { ...entry('b', '2'), count: 3 },
    entry('a'),
  ]));

test('records are merged newest first', () => {
  const records = ['741', '', '985', '63', '2'].map((times) => [...times].map((at) => entry('a', at)));
  expect([...newestFirst(records)].map(({ at }) => at).join('')).toBe('987654321');
});

test('the record keeps the newest, and fits a ConfigMap whatever it is given', () => {
  const long = '語'.repeat(5000);
  const added = Array.from({ length: 300 }, (_, at) => ({
    at: String(at),
    user: long,
    action: at + long,
    request: long,
  }));
  const record = buildRecord(ACTIVITY_FORMAT, 'x', appendActivity([], added));
  expect(Buffer.byteLength(record.data.entries)).toBeLessThan(1_000_000);
  expect([readActivity(record).length, readActivity(record)[0].at]).toEqual([ACTIVITY_CAP, '299']);
});
