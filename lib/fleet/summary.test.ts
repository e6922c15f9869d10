import { expect, test } from 'vitest';
import { fleetOf, plane } from '@/test/support/fleet';
import { summarizeFleet, Tally } from './tally';

const NOW = Date.parse('2026-03-31T12:00:00Z');
const row = (namespace, creationTimestamp, status = 'ready', name = undefined) =>
  plane(`${namespace}/dev`, {
    metadata: { creationTimestamp },
    classRef: name && { name },
    status: { conditions: [{ type: 'Ready', status: status === 'ready' ? 'True' : 'False', reason: 'Any' }] },
  });

test('a fleet is counted by status, tenant, class and day', () => {
  const rows = [
    row('acme', '2025-01-01T00:00:00Z', 'ready', 'edge'),
    row('acme-web', '2026-03-29T23:59:59Z', 'failing', 'edge'),
    row('globex', '2026-03-31T00:00:00Z'),
  ];
  const summary = summarizeFleet(new Tally(rows), (namespace) => namespace.split('-')[0], NOW);
  expect(summary).toMatchObject({
    total: 3,
    counts: { ready: 2, failing: 1, pending: 0, deleting: 0 },
    byTenant: { groups: 2, items: [{ name: 'acme', total: 2, ready: 1 }, { name: 'globex' }] },
    byClass: { items: [{ name: 'edge', total: 2 }, { name: '' }] },
  });
  expect(summary.growth[0]).toEqual({ day: '2026-03-02', total: 1 });
  expect(summary.growth.slice(-4).map(({ total }) => total)).toEqual([1, 2, 2, 3]);
});

test('only the largest tenants are listed, and all are counted', () => {
  const rows = Array.from({ length: 30 }, (_, index) => row(`team-${Math.min(index, 19)}`, '2026-01-01T00:00:00Z'));
  const { items, groups } = summarizeFleet(new Tally(rows), (namespace) => namespace, NOW).byTenant;
  expect([items.length, items[0], groups]).toEqual([8, { name: 'team-19', total: 11, ready: 11 }, 20]);
});

test("the fleet's running counts follow changes and deletions", () => {
  const { controlPlanes, tally } = fleetOf({
    planes: [row('a', '2026-01-01T00:00:00Z', 'failing', 'old'), row('b', '2026-01-02T00:00:00Z')],
  });
  const changed = row('a', '2026-01-01T00:00:00Z', 'ready', 'new');
  controlPlanes.set(changed);
  controlPlanes.delete({ namespace: 'b', name: 'dev' });
  expect(tally).toEqual({ ...new Tally([changed]), holdOf: expect.any(Function) });
});

test('the counts within some namespaces are those of their control planes alone', () => {
  const own = [row('a', '2026-01-01T00:00:00Z', 'failing', 'edge'), row('b', '2026-01-02T00:00:00Z', 'ready', 'edge')];
  const others = [row('c', '2026-01-01T00:00:00Z', 'ready', 'edge'), row('d', '2026-01-03T00:00:00Z', 'ready', 'rare')];
  const { byNamespace, byClass, byDay } = new Tally(own);
  expect(new Tally([...own, ...others]).within(['a', 'b', 'empty'])).toEqual({ byNamespace, byClass, byDay });
});
