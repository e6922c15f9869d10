import { expect, test } from 'vitest';
import { mergePatched } from '../kube/merge-patch';
import { secretOf, webhookConfigurations, withVouching } from './configuration';
import { fingerprintOf } from './vouching';

const metadata = { namespace: 'team', name: 'dev' };
const common = { uid: '1', kind: { kind: 'ControlPlane' }, namespace: 'team', userInfo: { username: 'ada' } };
const WRITES = {
  create: { ...common, operation: 'CREATE', object: { metadata, spec: {} } },
  generated: { ...common, operation: 'CREATE', object: { metadata: { generateName: 'dev-' } } },
  update: { ...common, operation: 'UPDATE', object: { metadata }, oldObject: { metadata, spec: {} } },
};

test.each([
  ['create', { uid: '2' }, true],
  ['create', { object: { spec: { virtual: { clusterPath: 'filled-in' } }, metadata: { uid: 'new' } } }, true],
  ['generated', { object: { metadata: { name: 'dev-x7k2p', namespace: 'team' } } }, true],
  ['update', { oldObject: { metadata: { managedFields: [{}] } } }, true],
  ['create', { dryRun: true }, false],
  ['create', { userInfo: { groups: ['system:masters'] } }, false],
  ['create', { userInfo: { username: 'admin' } }, false],
  ['create', { namespace: 'other' }, false],
  ['create', { object: { metadata: { namespace: 'other' } } }, false],
  ['create', { object: { metadata: { name: 'other' } } }, false],
  ['create', { kind: { kind: 'ControlPlaneClass' } }, false],
  ['create', { options: { fieldManager: 'planedeck' } }, false],
  ['update', { operation: 'DELETE' }, false],
  ['update', { oldObject: { spec: { virtual: { clusterPath: 'theirs' } } } }, false],
])('a voucher for the %s covers it with %j: %s', (write, change, isCovered) => {
  expect(fingerprintOf(mergePatched(WRITES[write], change)) === fingerprintOf(WRITES[write])).toBe(isCovered);
});

const SECRET = 'a1'.repeat(24);
const ADDRESSES = {
  service: (path) => ({ service: { namespace: 'deck', name: 'planedeck', port: 443, path }, caBundle: 'ca' }),
  url: (path) => ({ url: `https://deck.test:9443${path}`, caBundle: 'ca' }),
};

test.each(Object.keys(ADDRESSES))('a registration by %s that does not vouch safely is put right', (address) => {
  const [[, wanted]] = webhookConfigurations(ADDRESSES[address], SECRET);
  const [vouch, defaults] = wanted.webhooks;
  expect([secretOf(wanted), withVouching(wanted, 'b2'.repeat(24))]).toEqual([SECRET, undefined]);
  for (const webhooks of [
    [defaults],
    [defaults, vouch],
    [{ ...vouch, failurePolicy: 'Fail' }, defaults],
    [{ ...vouch, clientConfig: ADDRESSES[address]('/vouch/guessable') }, defaults],
  ]) {
    expect(secretOf({ ...wanted, webhooks })).toBeUndefined();
    expect(withVouching({ ...wanted, webhooks }, SECRET)).toEqual(wanted);
  }
});

test('only a webhook that may fail holds the secret', () => {
  const webhooks = webhookConfigurations(ADDRESSES.url, SECRET).flatMap(([, each]) => each.webhooks);
  const holders = webhooks.filter((each) => JSON.stringify(each).includes(SECRET));
  expect(holders.map(({ failurePolicy }) => failurePolicy)).toEqual(['Ignore']);
});
