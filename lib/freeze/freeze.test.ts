import { expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { readProxyRequest } from '../access/request';
import { afterAction, idleReason } from '../bulk/effect';
import { CLAIM_FORMAT } from '../claims/claim';
import { lifeEffects } from '../control-planes/effects';
import { kubectlWarning } from '../control-planes/expiry-warning';
import { editThatExtends } from '../control-planes/extension';
import { rowOf } from '../fleet/row';
import { guard } from '../guards/guard';
import { pathOf } from '../schemas/control-plane';
import { FREEZE_FORMAT } from '../schemas/freeze';
import { extensionOf } from '../schemas/idle';
import { EXPIRY_ANNOTATION, KEEP_ANNOTATION } from '../schemas/lifetime';
import { buildRecord, recordMeta } from '../state';
import { freezeRequest } from './api';
import { frozenRefusal, isKeptByFreeze } from './rules';

const FREEZE = { reason: 'Too loud', by: 'root', at: '2030-01-01T00:00:00.000Z' };
const NOW = Date.parse(FREEZE.at);
const HOUR = 3_600_000;

function world({ isFrozen = true, hours = undefined, limits = {} } = {}) {
  const annotations = hours === undefined ? {} : { [EXPIRY_ANNOTATION]: new Date(NOW + hours * HOUR).toISOString() };
  const own = plane('a/dev', { metadata: { uid: '1', annotations }, classRef: { name: 'c' } });
  const fleet = fleetOf({ planes: [own] });
  const path = pathOf(own);
  const data = { ...fleet.claims.holderFor(own.metadata), seen: 'true', claimedAt: FREEZE.at };
  fleet.claimRecords.set({ metadata: recordMeta(CLAIM_FORMAT, `claim-${path}`), data });
  fleet.classes.set({ metadata: { name: 'c', annotations: limits }, spec: {} });
  const record = buildRecord(FREEZE_FORMAT, `frozen-${path}`, FREEZE);
  if (isFrozen) fleet.freezeRecords.set(record);
  return { own, fleet, path, record };
}

test.each([
  ['GET', '/api/v1/configmaps?watch=true', undefined],
  ['GET', '/api/v1/namespaces/a/pods/b/log', undefined],
  ['POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', undefined],
  ['DELETE', '/api/v1/namespaces/a', 'nothing in it can be changed'],
  ['GET', '/api/v1/namespaces/a/pods/b/exec', 'nothing in it can be changed'],
  ['POST', '/api/v1/namespaces/a/serviceaccounts/b/token', 'nothing in it can be changed'],
  ['GET', '/api/v1/watch/secrets', 'its Secrets cannot be read'],
])('%s %s', (method, path, consequence) => {
  expect(frozenRefusal(readProxyRequest(method, `/k8s/a/dev${path}`), FREEZE)).toBe(
    consequence && `"dev" is frozen, so ${consequence}. The reason is: Too loud. A platform admin can lift the freeze.`,
  );
});

test.each(['', '  ', 'two\nlines', 'a \u001b[2J screen', 'x'.repeat(501)])('the reason %j is refused', (reason) => {
  expect(freezeRequest.safeParse({ reason }).success).toBe(false);
});

test('neither it nor its namespace can be deleted, even if the record is unreadable', () => {
  const { own, fleet, record } = world();
  fleet.freezeRecords.set({ ...record, data: { freeze: '{' } });
  expect(guard({ action: 'delete', object: own }, fleet)).toMatchObject([{ code: 'Frozen' }]);
  expect(guard({ action: 'deleteNamespace', controlPlanes: [own] }, fleet)).toMatchObject([{ code: 'Frozen' }]);
});

test("another tenant that names the path does not learn of the holder's freeze", () => {
  const { own, fleet, path } = world();
  const rival = plane('b/spy', { virtual: { clusterPath: path } });
  expect([own, rival].map((each) => rowOf(each, fleet).freeze)).toEqual([FREEZE, undefined]);
});

test.each([
  ['from before', '2029-12-31T00:00:00Z', FREEZE, true],
  ['from afterwards', '2030-01-02T00:00:00Z', FREEZE, false],
  ['under an unreadable record', '2030-01-02T00:00:00Z', { reason: '' }, true],
  ['without a freeze', '2029-12-31T00:00:00Z', undefined, false],
])('a snapshot %s', (_, at, freeze, isKept) => {
  expect(isKeptByFreeze({ purpose: 'scheduled', phase: 'Succeeded', history: [{ at }] }, freeze)).toBe(isKept);
});

test.each([
  ['before the last day', { isFrozen: false, hours: 25 }, undefined],
  ['in it', { isFrozen: false, hours: 23 }, 'run: planedeck extend dev 7d -n a'],
  [
    'under a maximum',
    { isFrozen: false, hours: 1, limits: { 'planedeck.dev/max-lifetime': '8h' } },
    'extend dev 8h -n a',
  ],
  [
    'further ahead than that maximum',
    { isFrozen: false, hours: 23, limits: { 'planedeck.dev/max-lifetime': '8h' } },
    'it can be extended from 2030-01-01T15:00:00Z on',
  ],
  ['while a freeze holds it', { hours: 1 }, undefined],
])("kubectl's warning %s", (_, given, expected) => {
  const { own, fleet } = world(given);
  expect(kubectlWarning(own, fleet, NOW)).toEqual(expected && expect.stringContaining(expected));
});

const IDLE = { 'planedeck.dev/max-idle': '4h' };

/** It has an hour of its idle time left. */
function idling(hours: number | undefined) {
  const { own, fleet, path } = world({ isFrozen: false, hours, limits: IDLE });
  const count = { uid: '1', maxIdle: 4 * 3600, activeAt: NOW - 3 * HOUR, notBefore: 0, isHeld: false };
  fleet.idleCounts.set({ metadata: { name: path }, ...count, extension: extensionOf(own) });
  return { own, fleet };
}

test.each([
  [undefined, /^The control plane dev was about to expire, because its class allows 4h without use\. This request/],
  [48, /was about to expire.*run: planedeck extend dev 7d -n a$/],
  [8, /It expires at 2030-01-01T08:00:00Z, or sooner if it is not used for 4h\./],
])('kubectl gets no date that its own request puts off, with an expiry in %s hours', (hours, expected) => {
  const { own, fleet } = idling(hours);
  expect(kubectlWarning(own, fleet, NOW)).toMatch(expected);
});

test('a bulk extension reaches an idle control plane whose own expiry is later', () => {
  const { own, fleet } = idling(48);
  const action = { type: 'extend', expiresIn: 86_400 } as const;
  expect(idleReason(action, own, fleet, NOW)).toBeUndefined();
  expect(afterAction(action, own, fleet).metadata.annotations).toEqual({
    ...own.metadata.annotations,
    [KEEP_ANNOTATION]: expect.any(String),
  });
});

test.each([
  ['lifting a freeze after the expiry', { hours: -2 }, { hours: -2 }, [24]],
  ['lifting it just before the expiry', { hours: 0.01 }, { hours: 0.01 }, [24]],
  ['lifting it long before', { hours: 30 }, { hours: 30 }, [30]],
  ['lifting it in a class that limits idleness', { limits: IDLE }, { limits: IDLE }, [24]],
  ['a class that begins to limit idleness', { isFrozen: false }, { limits: IDLE }, [26]],
  ['the same where its own expiry comes first', { isFrozen: false, hours: 3 }, { hours: 3, limits: IDLE }, []],
  ['a class that stops', { isFrozen: false, limits: IDLE }, {}, []],
])('the plan of %s', (_, before, after, hours) => {
  const [was, is] = [world(before), world({ ...after, isFrozen: false })];
  const effects = lifeEffects(was.own, is.own, was.fleet, { fleetAfter: is.fleet, now: NOW });
  expect(effects.map(({ at }) => (Date.parse(at) - NOW) / HOUR)).toEqual(hours);
});

test.each([
  ['only an idle one', undefined, true, { keepFor: 7200 }],
  ['only its own', 1, false, { expiresIn: 7200 }],
  ['both', 1, true, { expiresIn: 7200, keepFor: 7200 }],
  ['both, where its own is later', 3, true, { keepFor: 7200 }],
])('extending an expiry: %s', (_, hours, hasIdleLimit, edit) => {
  expect(editThatExtends(hours && NOW + hours * HOUR, hasIdleLimit, 7200, NOW)).toEqual(edit);
});
