import { expect, test } from 'vitest';
import { CODES } from '../problems/catalogue';
import { needsOf } from './needs';

const NONE = { items: [], total: 0 };
const row = (name, more) => ({ namespace: 'acme', name, ...more });

test('information alone needs nobody', () => {
  const findings = { items: [row('dev', { code: 'RetainedData' })], codes: { RetainedData: 1 } };
  expect(needsOf({ findings, failing: NONE, frozen: NONE })).toEqual([]);
});

test('needs are ranked, and a kind counts even when none of its findings was fetched', () => {
  const needs = needsOf({
    findings: {
      items: [row('shared', { code: 'ClusterPathShared' }), row('full', { code: 'LimitNear' })],
      codes: { EndpointMissing: 2, LimitNear: 1, ExpiresSoon: 40, ClusterPathShared: 1 },
    },
    failing: { items: [row('broken', { reason: 'Unheard' })], total: 1 },
    frozen: { items: [row('cold', { freeze: { reason: 'It fills etcd.' } })], total: 1 },
  });
  expect(needs.map(({ kind, total, cases }) => [kind, total, cases.map(({ name }) => name).join()])).toEqual([
    ['critical', 1, 'shared'],
    ['failing', 1, 'broken'],
    ['warning', 40, ''],
    ['warning', 2, ''],
    ['warning', 1, 'full'],
    ['frozen', 1, 'cold'],
  ]);
  expect(needs[2]).toMatchObject({ title: CODES.ExpiresSoon.finding.title, href: '/findings?code=ExpiresSoon' });
  expect([needs[1].cases[0].message, needs[5].cases[0].message]).toEqual([
    'It reports Unheard.',
    'The reason is: It fills etcd.',
  ]);
});
