import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { isAppError } from '../errors';
import { WritableFleet } from '../fleet/fleet';
import { Forest } from './forest';
import { outgrowsLimit } from './placement';
import { byOrganisation, readTenantRecord, tenantRecord } from './record';
import { outline } from './outline';
import { allowanceOf, checkQuota, defaultShare, limitNow } from './quota';
import { rowsAround, tenantRows } from './rows';
import { Tree } from './tree';

const entry = (name, parent?, quota?) => ({ name, uid: name, parent, quota });
const tree = new Tree([
  entry('org', undefined, 10),
  entry('a', 'org', 4),
  entry('a1', 'a', 1),
  entry('b', 'org', 2),
  entry('free'),
]);

describe('quota', () => {
  const used = { org: 1, a: 2 };
  const check = (changed, from = tree) => checkQuota(from, from.with(changed), changed.name, (name) => used[name] ?? 0);

  test.each([entry('c', 'org', 3), entry('a', 'org', 7), entry('a', 'org', 3), entry('c', 'free'), entry('org')])(
    '%j fits',
    (changed) => expect(() => check(changed)).not.toThrow(),
  );

  test.each([
    [
      entry('c', 'org', 4),
      'org can spare 3 of its quota of 10, not 4: it has 1 control plane, and its other projects hold 6.',
    ],
    [entry('a', 'org', 8), 'can spare 7'],
    [entry('a', 'org', 2), 'a needs a quota of at least 3, not 2'],
    [entry('c', 'org'), 'each of its projects needs one'],
    [entry('b', 'a', 2), 'a can spare 1'],
  ])('%j does not', (changed, message) => expect(() => check(changed)).toThrow(message));

  test('cannot be set above a project that has none', () =>
    expect(() => check(entry('free', undefined, 5), tree.with(entry('c', 'free')))).toThrow(
      'Give the project c a quota',
    ));

  test('is half of what is free by default', () =>
    expect([defaultShare(tree, 'org', 1), defaultShare(tree, 'org', 9), defaultShare(tree, 'free', 0)]).toEqual([
      2,
      0,
      undefined,
    ]));

  test.each([
    ['has not shrunk', { wanted: 6, enforced: 6, used: 0 }, 0],
    ['is not enforced yet', { wanted: 4, enforced: 6, used: 0 }, 0],
    ['is over by one', { wanted: 4, enforced: 4, used: 5 }, 1],
    ['has shrunk', { wanted: 4, enforced: 4, used: 4 }, 2],
  ])("a project's grows as far as it may while its parent's %s", (_, figures, limit) =>
    expect(limitNow(tree, 'b', (name) => (name === 'org' ? figures : {}))).toBe(limit),
  );

  test('no accepted changes or lost namespaces make a tree hold more or less than its top', () => {
    const name = fc.constantFrom('p', 'q', 'r', 's');
    const step = fc.tuple(
      name,
      fc.oneof(name, fc.constant('org')),
      fc.option(fc.nat(12), { nil: undefined }),
      fc.nat(5),
    );
    const property = fc.property(fc.array(step, { maxLength: 30, size: 'max' }), (steps) => {
      let now = new Tree([entry('org', undefined, 10)]);
      for (const [child, parent, quota, dice] of steps) {
        if (!now.get(parent) || now.line(parent).some((each) => each.name === child)) continue;
        const next = dice === 0 ? now.without(child) : now.with(entry(child, parent, quota));
        try {
          if (dice !== 0) checkQuota(now, next, child, () => 0);
          now = next;
        } catch (error) {
          if (!isAppError(error, 'QuotaExceeded')) throw error;
        }
        expect(now.entries.reduce((sum, each) => sum + (allowanceOf(now, each.name) ?? Infinity), 0)).toBe(10);
      }
    });
    fc.assert(property, { seed: 6, numRuns: 300 });
  });
});

test.each([
  ['the 500th tenant', 499, entry('new', 'big'), false],
  ['the 501st', 500, entry('new', 'p0'), true],
  ['a subtree from another organisation', 499, entry('a', 'big'), true],
  ['a move inside one that an admin made larger', 600, entry('p1', 'p0'), false],
])('the limit on an organisation judges %s', (_, size, changed, expected) => {
  const projects = Array.from({ length: size - 1 }, (__, at) => entry(`p${at}`, 'big'));
  const before = new Tree([...tree.entries, entry('big'), ...projects]);
  expect(outgrowsLimit(before, before.with(changed), changed.name)).toBe(expected);
});

describe('the record', () => {
  const record = tenantRecord('tenants', { tree });

  test('reads back', () =>
    expect(readTenantRecord(record)).toMatchObject({
      tree: { entries: JSON.parse(JSON.stringify(tree.entries)) },
    }));

  test.each([
    { ...record, metadata: { ...record.metadata, annotations: { 'planedeck.dev/format-version': '99' } } },
    { ...record, data: { tenants: '[{"name":' } },
    { ...record, data: undefined },
  ])('is never taken for empty when it cannot be read', (damaged) => expect(readTenantRecord(damaged)).toBeUndefined());

  test('holds 4,000 of the longest entries, and refuses what a ConfigMap would', () => {
    const longest = (count) =>
      new Tree(
        Array.from({ length: count }, (_, at) => ({
          ...entry(String(at).padStart(63, 'n'), 'p'.repeat(63), 1_000_000),
          uid: 'u'.repeat(36),
          adopted: true,
        })),
      );
    expect(readTenantRecord(tenantRecord('tenants-a', { tree: longest(4000) })).tree.entries).toHaveLength(4000);
    expect(() => tenantRecord('tenants-a', { tree: longest(5000) })).toThrow('1 MB');
  });
});

describe('rows', () => {
  function rowsOf(entries, visibility, prepare?, around?) {
    const fleet = new WritableFleet();
    const forest = new Forest(fleet.namespaces);
    for (const { name } of entries) {
      fleet.namespaces.set({ metadata: { name, uid: name } });
      fleet.controlPlanes.set({ metadata: { namespace: name, name: 'dev' }, spec: {} });
    }
    for (const [name, part] of byOrganisation(new Tree(entries)))
      forest.stored.records.set(tenantRecord(name, { tree: part }));
    prepare?.(forest);
    return around ? rowsAround(forest, fleet, visibility, around) : tenantRows(forest, fleet, visibility);
  }
  const brief = (rows) => rows.map(({ name, parent = '', controlPlanes }) => `${parent}>${name}:${controlPlanes}`);

  test('roll up, parents first', () =>
    expect(brief(rowsOf(tree.entries, 'all'))).toEqual(['>free:1', '>org:4', 'org>a:2', 'a>a1:1', 'org>b:1']));

  test('neither name nor count what the user may not see', () =>
    expect(brief(rowsOf(tree.entries, new Set(['org', 'a1'])))).toEqual(['>a1:1', '>org:1']));

  test.each([
    ['all', ['>org:3', 'org>a:2', 'a>a1:1']],
    [new Set(['a', 'b']), ['>a:1']],
  ])('around one tenant leave out its siblings', (visibility, expected) =>
    expect(brief(rowsOf(tree.entries, visibility, undefined, 'a'))).toEqual(expected),
  );

  test("survive a cycle of HNC's", () => {
    const link = (namespace, parent) => ({ metadata: { namespace, name: 'hierarchy' }, spec: { parent } });
    const rows = rowsOf([entry('x'), entry('y')], 'all', ({ hierarchies }) =>
      hierarchies.replace([link('x', 'y'), link('y', 'x')]),
    );
    expect(brief(rows)).toEqual(['>x:2', 'x>y:1']);
  });

  test('may be of any depth', () => {
    const chain = Array.from({ length: 10_000 }, (_, at) => entry(`n${at}`, at ? `n${at - 1}` : undefined));
    const rows = rowsOf(chain, 'all');
    expect([rows[0].controlPlanes, outline(rows, 'n9999', () => false).at(-1).depth]).toEqual([10_000, 9999]);
  });

  test.each([
    ['', ['org'], ['free', 'org', ' a', ' b']],
    ['', ['a'], ['free', 'org']],
    [' A1 ', [], ['org?', ' a?', '  a1']],
    ['org', ['org'], ['org']],
    ['nothing', [], []],
  ])('searched for "%s" with %j open', (search, open, expected) => {
    const lines = outline(rowsOf(tree.entries, 'all'), search, (name) => open.includes(name));
    expect(lines.map(({ tenant, depth, context }) => ' '.repeat(depth) + tenant.name + (context ? '?' : ''))).toEqual(
      expected,
    );
  });
});
