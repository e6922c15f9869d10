import fc from 'fast-check';
import { expect, test } from 'vitest';
import { jsonBytes } from '../fit';
import { bindRole, PLANEDECK_ROLES } from '../install/roles';
import { withProgress } from './coverage';
import { heldThroughBinding, heldThroughCredential, heldThroughDownload, heldThroughToken } from './held';
import { entriesWith, fitted, KEPT_MS, ledgerIdOf, withChanges, withExpiry } from './ledger';
import { omissionsOfCoverage, omissionsOfLedger, periodOf, rowOf } from './report';
import { describeMoment, exactly, isoTime } from './words';

const START = Date.parse('2026-03-01T00:00:00Z');
/** So many minutes after the start. */
const t = (minutes) => isoTime(START + minutes * 60_000);
const live = (minutes) => ({ at: t(minutes), after: t(minutes) });
const all = (grants, sight, more = {}) => ({
  type: 'all',
  grants,
  unreadable: new Set(),
  partial: new Set(),
  ...sight,
  ...more,
});
const rulesOf = (name) => PLANEDECK_ROLES.find(({ metadata }) => metadata.name === name).rules;
const place = { namespace: 'acme', name: 'dev' };
const EMPTY = { entries: [] };

function role(name) {
  const binding = bindRole('planedeck-editor', { kind: 'User', name }, 'acme');
  binding.metadata.creationTimestamp = t(0);
  return heldThroughBinding(binding, rulesOf('planedeck-editor'))[0];
}
const token = heldThroughToken({
  id: 'a',
  user: { username: 'ada' },
  level: 'view',
  controlPlane: place,
  createdAt: t(1),
  expiresAt: t(30),
});
const credential = (user = 'ada') =>
  heldThroughCredential('path', place, { user, at: t(5), resource: 'serviceaccounts', name: 'ci' });
const download = heldThroughDownload('path', place, { user: 'ada', at: t(5), until: t(30) });

test.each([
  ['planedeck-viewer', 'acme', ['role', 'outside']],
  ['planedeck-reader', 'acme', ['role', 'view']],
  ['planedeck-owner', 'acme', ['role', 'admin']],
  ['planedeck-owner', undefined, ['binding', 'admin']],
  ['planedeck-admin', undefined, ['platform-admin', 'admin']],
  ['planedeck-admin', 'acme', ['binding', 'admin']],
  ['planedeck-controllers', 'acme', []],
])('%s bound in %s gives %j', (name, namespace, expected) => {
  const held = heldThroughBinding(bindRole(name, { kind: 'Group', name: 'team' }, namespace), rulesOf(name));
  expect(held.flatMap(({ kind, level }) => [kind, level])).toEqual(expected);
});

test('an inherited role says where it comes from, and has a ledger apart from tokens', () => {
  const binding = bindRole('planedeck-owner', { kind: 'ServiceAccount', name: 'ci' }, 'pay');
  binding.metadata.labels = { 'planedeck.dev/inherited-from': 'acme' };
  const [held] = heldThroughBinding(binding, rulesOf('planedeck-owner'));
  expect(held).toMatchObject({ subject: 'system:serviceaccount:pay:ci', inheritedFrom: 'acme' });
  expect([held, token].map(ledgerIdOf)).toEqual(['roles.pay', 'personal.acme']);
});

test.each([
  ['a role that is seen to begin', EMPTY, { type: 'began', grant: role('ada'), ...live(5) }, t(5)],
  ['a role found after a gap', EMPTY, all([role('ada')], { at: t(9), after: t(4) }), `between ${t(4)} and ${t(9)}`],
  ['a role with no ledger', undefined, all([role('ada')], { at: t(9), after: t(4) }), `between ${t(0)} and ${t(9)}`],
  [
    'a role that had no room',
    { ...EMPTY, isOverfull: true },
    all([role('ada')], live(9)),
    `between ${t(0)} and ${t(9)}`,
  ],
  ['a token found later', undefined, all([token], { at: t(9) }), t(1)],
  ['a credential that is seen to be made', EMPTY, { type: 'began', grant: credential(), ...live(5.1) }, t(5)],
  ['a credential found later', EMPTY, all([credential()], { at: t(9), after: t(4) }), `by ${t(5)}`],
  [
    'a credential of no known maker',
    EMPTY,
    { type: 'began', grant: credential('system:unknown'), ...live(5) },
    `by ${t(5)}`,
  ],
])('the beginning of %s', (_, stored, change, expected) => {
  expect(describeMoment(withChanges(stored, [change]).entries[0].began)).toBe(expected);
});

const of = ({ source }) => new Set([source]);
test.each([
  ['a revoked token', token, { type: 'ended', grant: token, ...live(20) }, t(20)],
  ['a token that is swept after its expiry', token, { type: 'ended', grant: token, ...live(31) }, t(30)],
  ['a token that went in a gap', token, all([], { at: t(40), after: t(20) }), `between ${t(20)} and ${t(30)}`],
  ['a rotated download', download, { type: 'ended', grant: download, ...live(20) }, `between ${t(19)} and ${t(20)}`],
  [
    'a credential of a full list',
    credential(),
    all([], live(20), { partial: of(credential()) }),
    `not known, but after ${t(19)}`,
  ],
  ['a credential of an unreadable list', credential(), all([], live(20), { unreadable: of(credential()) }), undefined],
])('the end of %s', (_, grant, change, expected) => {
  const [{ ended }] = withChanges(EMPTY, [{ type: 'began', grant, ...live(5) }, change]).entries;
  expect(ended && describeMoment(ended)).toBe(expected);
});

test('a token has ended at its expiry, though its record is still there', () => {
  const [entry] = withChanges(EMPTY, [all([token], live(2))]).entries;
  expect([29, 31].map((now) => withExpiry(entry, t(now), t(now)).ended)).toEqual([undefined, exactly(t(30))]);
});

test('a grant that ends while a report is being read is listed once', () => {
  const ledger = withChanges(EMPTY, [all([role('ada')], live(1)), all([], live(9))]);
  expect(entriesWith(ledger, all([role('ada')], live(8)))).toEqual(ledger.entries);
});

test('whenever Planedeck is looking, the recorded times bracket the true ones', () => {
  const minute = fc.record({ holds: fc.boolean(), isSeen: fc.boolean() });
  const property = fc.property(fc.array(minute, { maxLength: 30 }), (minutes) => {
    let [ledger, after] = [EMPTY, t(0)];
    for (const [index, { holds, isSeen }] of minutes.entries()) {
      if (!isSeen) continue;
      ledger = withChanges(ledger, [all(holds ? [role('ada')] : [], { at: t(index), after })]);
      after = t(index);
    }
    for (const [index, { holds, isSeen }] of minutes.entries()) {
      const rows = ledger.entries.flatMap(
        (entry) => rowOf(entry, {}, { since: t(index), until: t(index) }, after) ?? [],
      );
      if (isSeen) expect(rows.some(({ certain }) => certain)).toBe(holds);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a ledger drops what ended first, says from when it is complete, and keeps what holds', () => {
  const churn = [1, 2, 3].flatMap((at) => [
    { type: 'began', grant: role(`user-${at}`), ...live(at) },
    { type: 'ended', grant: role(`user-${at}`), ...live(at + 0.5) },
  ]);
  const ledger = withChanges(EMPTY, [all([role('ada')], live(0)), ...churn]);
  const subjects = ({ entries }) => entries.map(({ subject }) => subject);
  const cut = fitted(ledger, jsonBytes(ledger.entries) - 1, START);
  expect([subjects(cut), cut.completeFrom]).toEqual([['ada', 'user-2', 'user-3'], t(1.5)]);
  const said = (kept, since) => omissionsOfLedger('roles.acme', kept, { since: t(since), until: t(9) }, t(9));
  expect([said(cut, 1), said(cut, 2)]).toMatchObject([[{ tenant: 'acme', until: t(1.5) }], []]);
  expect(said(fitted(ledger, 10, START), 8)[0].message).toContain('too large');
  const later = fitted(cut, Infinity, Date.parse(t(3)) + KEPT_MS);
  expect([subjects(later), later.completeFrom]).toEqual([['ada', 'user-3'], undefined]);
});

test('gaps are merged and bounded, and a report names those in its period', () => {
  const first = withProgress(undefined, [{ until: t(0) }], t(1), START);
  expect(first).toEqual({ since: t(0), storedUntil: t(1), gaps: [] });
  const gaps = [
    { from: t(1), until: t(3) },
    { from: t(2), until: t(4) },
  ];
  const coverage = withProgress(first, gaps, t(10), START);
  const said = (since, now) => omissionsOfCoverage(coverage, { since: t(since), until: t(now) }, t(now));
  expect(said(-1, 11)).toMatchObject([{ until: t(0) }, { from: t(1), until: t(4) }]);
  expect([said(5, 11), said(5, 20), said(20, 20)]).toMatchObject([[], [{ from: t(10), until: t(20) }], []]);
  const many = Array.from({ length: 600 }, (_, index) => ({ from: t(20 + index), until: t(20.5 + index) }));
  const bounded = withProgress(coverage, many, undefined, START);
  expect([bounded.gaps.length, bounded.gaps[0].from, bounded.storedUntil]).toEqual([500, t(1), t(10)]);
});

test.each([
  [{}, [t(60), t(60)]],
  [{ at: '2026-02-01' }, ['2026-02-01T00:00:00.000Z', '2026-02-01T23:59:59.999Z']],
  [{ at: '2026-03-01T02:00:00+02:00' }, [t(0), t(0)]],
  [{ since: '2026-03-01', until: '2030-01-01' }, [t(0), t(60)]],
  [{ until: t(5) }, ['', t(5)]],
])('the period of %j', (filter, expected) => {
  expect(Object.values(periodOf(filter, t(60)))).toEqual(expected);
});

test.each([
  [{ at: '2026-03-02' }, 'future'],
  [{ at: t(1), since: t(0) }, 'not both'],
  [{ since: t(2), until: t(1) }, 'ends before'],
  [{ controlPlane: 'dev' }, 'Name the tenant'],
])('%j is refused', (filter, message) => {
  expect(() => periodOf(filter, t(60))).toThrow(message);
});
