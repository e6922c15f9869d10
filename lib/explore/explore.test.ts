import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { tokenAccount } from '@/lib/control-planes/kubeconfig';
import { EVENTS, resourcePath, SECRETS } from '@/lib/kube/resources';
import { SEEDED } from '@/test/support/fleet';
import { requireWithin } from '../json';
import { addressesOf } from './address';
import { redact } from './redact';
import { objectQuery } from './api';
import { readTable } from './table';

const OWN = '/clusters/dev/control-plane';

describe('addresses', () => {
  const allowed = ['https://api.test:6443', 'https://edge.test/k8s', 'https://*.cp.test', 'http://plain.test'];

  it.each([
    [[`https://api.test:6443${OWN}/`, `https://api.test:6443${OWN}`], [`https://api.test:6443${OWN}`]],
    [[`https://other.test${OWN}`, `https://edge.test/k8s${OWN}`], [`https://edge.test/k8s${OWN}`]],
    [[`https://user:pass@dev.cp.test${OWN}?x=1`], [`https://dev.cp.test${OWN}`]],
  ])('%j gives %j', (servers, expected) => expect(addressesOf(servers, 'dev', allowed)).toEqual(expected));

  it.each([
    [`https://api.test${OWN}`, '--allow-origin https://api.test.'],
    [`http://plain.test${OWN}`, 'no https URL'],
    ['https://dev.cp.test', 'no https URL'],
    ['https://api.test:6443/clusters/prod/control-plane', 'no https URL'],
    [`https://api.test:6443${OWN}/../../prod/control-plane`, 'no https URL'],
    [`https://api.test:6443/api/v1/nodes/a/proxy${OWN}`, 'no https URL'],
  ])('refuses %s', (server, message) => expect(() => addressesOf([server], 'dev', allowed)).toThrow(message));
});

it('a name that is accepted stays one path segment', () => {
  const piece = fc.constantFrom('.', '..', '/', '\\', '%2e', '?', '#', ' ', '\t', 'a', ':', 'é');
  fc.assert(
    fc.property(fc.string({ unit: piece, minLength: 1, maxLength: 4 }), (name) => {
      fc.pre(objectQuery.safeParse({ type: 'secrets', name }).success);
      const { pathname } = new URL(`https://api.test${resourcePath(SECRETS, { name })}`);
      expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'api', 'v1', 'secrets', name]);
    }),
    SEEDED,
  );
});

describe("a Secret's values", () => {
  const annotations = { 'kapp.k14s.io/original': 'hunter2', 'meta.helm.sh/release-name': 'db' };
  const metadata = { name: 'db', annotations, managedFields: ['hunter2'] };

  it('are in no field of it, known or not', () => {
    const secret = { metadata, data: { password: btoa('hunter2'), empty: null }, stringData: { a: 'hunter2' } };
    expect(redact(SECRETS, secret)).toEqual({
      metadata: { name: 'db', annotations: { ...annotations, 'kapp.k14s.io/original': '(hidden)' } },
      data: { password: '(hidden, 7 bytes)', empty: '(hidden, 0 bytes)' },
    });
  });

  it.each(['involvedObject', 'regarding', 'related'])('are in no Event whose %s it is', (field) => {
    const event = (kind) => ({ metadata, [field]: { kind }, message: 'hunter2', note: 'hunter2' });
    const tableOf = (kind) => ({
      kind: 'Table',
      columnDefinitions: [{ name: 'Message' }],
      rows: [{ cells: ['hunter2'], object: event(kind) }],
    });
    expect(JSON.stringify([redact(EVENTS, event('Secret')), readTable(EVENTS, tableOf('Secret'))])).not.toContain(
      'hunter2',
    );
    expect(readTable(EVENTS, tableOf('Pod')).items).toEqual([{ name: 'db', cells: ['hunter2'] }]);
  });
});

it('makes a table of a plain list, and refuses what is no list', () => {
  const list = { metadata: { continue: 'next' }, items: [{ metadata: { name: 'a' }, data: { key: 'value' } }] };
  expect(readTable(SECRETS, list)).toMatchObject({
    items: [{ name: 'a', cells: ['a', ''] }],
    nextCursor: 'next',
    remaining: null,
  });
  expect(() => readTable(SECRETS, { kind: 'Status' })).toThrow('not a list of secrets');
});

it('refuses to print an object that is too wide or too deep', () => {
  const requirePrintable = (object) => requireWithin(object, { values: 30_000, depth: 100 }, 'It');
  expect(() => requirePrintable({ spec: Array(20_000).fill(1) })).not.toThrow();
  expect(() => requirePrintable({ spec: Array(40_000).fill(1) })).toThrow('30,000 values');
  expect(() => requirePrintable(JSON.parse('['.repeat(500) + ']'.repeat(500)))).toThrow('100 levels');
});

it("reads a token's ServiceAccount, if it names a valid one", () => {
  const token = (name) =>
    `a.${btoa(JSON.stringify({ 'kubernetes.io': { namespace: 'n', serviceaccount: { name, uid: 'u' } } }))}.c`;
  expect([token('admin'), token('..'), 'static', undefined].map(tokenAccount)).toEqual([
    { namespace: 'n', name: 'admin', uid: 'u' },
    undefined,
    undefined,
    undefined,
  ]);
});
