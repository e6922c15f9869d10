import { describe, expect, test } from 'vitest';
import { backlogCheck, dueIn, isFull } from './backlog';
import { inOrder, isoTime, withIds, withLost } from './entries';
import { fileAt, fileKey, filesToMerge } from './files';
import { merged } from './merge';
import { matcherOf, pageOf, spanOf } from './page';
import { activityQuery } from './requests';

const DAY = 86_400_000;
const entry = (ms, more = {}) => ({ at: isoTime(ms), id: 'a', user: 'ada', action: `did ${ms}`, request: '', ...more });
function partOf(unordered, reads = []) {
  const entries = inOrder(unordered);
  return { first: entries.at(-1).at, last: entries[0].at, read: async () => (reads.push(entries), { entries }) };
}
async function all(batches) {
  const entries = [];
  for await (const batch of batches) entries.push(...batch);
  return entries;
}
const page = (parts, filter, options = {}) =>
  pageOf(merged(parts, spanOf(filter)), {
    limit: 50,
    foldsRepeats: false,
    select: async (batch) => batch.filter(matcherOf(filter)),
    ...options,
  });

describe('merging', () => {
  test.each([1, 2, 3, 4, 5])(
    'gives each entry once and in order, however little it may hold (seed %i)',
    async (seed) => {
      const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
      const entries = Array.from({ length: 600 }, (_, index) => entry(random(200), { id: index.toString(16) }));
      const groups = Array.from({ length: 30 }, () => []);
      for (const each of entries) for (let copies = 1 + random(2); copies > 0; copies--) groups[random(30)].push(each);
      const parts = groups.map((group) => partOf(group));
      for (const mostHeld of [10, 100, 10_000])
        expect(await all(merged(parts, { from: '' }, mostHeld))).toEqual(inOrder(entries));

      const paged = [];
      for (let cursor, ms = 1000; ; ms++) {
        const { items, next } = await page(parts, { cursor }, { limit: 1 + random(90) });
        paged.push(...items);
        parts.push(partOf([entry(ms)]));
        if (!(cursor = next)) break;
      }
      expect(paged).toEqual(inOrder(entries));
    },
  );

  test('reads only the parts that a page needs', async () => {
    const reads = [];
    const parts = Array.from({ length: 100 }, (_, day) => partOf([entry(day * DAY), entry(day * DAY + 1)], reads));
    expect((await page(parts, { until: '1970-01-20' }, { limit: 2 })).items[0].at).toBe(isoTime(19 * DAY + 1));
    expect(reads.length).toBeLessThan(7);
  });

  test('follows a file that was merged into another meanwhile', async () => {
    const entries = [9, 8, 7, 6, 5].map((ms) => entry(ms));
    const gone = { ...partOf(entries.slice(3)), read: async () => ({ entries: [], instead: [partOf(entries)] }) };
    const parts = [gone, ...entries.slice(0, 3).map((each) => partOf([each]))];
    expect(await all(merged(parts, { from: '' }))).toEqual(entries);
  });
});

describe('a page', () => {
  const parts = [
    partOf([
      entry(DAY - 1, { action: 'Deleted it' }),
      entry(DAY, { user: 'bo', controlPlane: 'db' }),
      entry(2 * DAY - 1, { namespace: 'shop' }),
      entry(2 * DAY),
    ]),
  ];
  test.each([
    [{ since: '1970-01-02', until: '1970-01-02' }, [2 * DAY - 1, DAY]],
    [{ since: '1970-01-02T01:00:00+01:00', until: '1970-01-02T23:59:59.999Z' }, [DAY]],
    [{ user: 'bo' }, [DAY]],
    [{ user: 'b' }, []],
    [{ action: 'deLETed' }, [DAY - 1]],
    [{ controlPlane: 'db' }, [DAY]],
    [{ namespace: 'shop', includeDeleted: true }, [2 * DAY - 1]],
    [{ until: '1970-01-01', cursor: `${2 * DAY}-a` }, [DAY - 1]],
  ])('of %j', async (filter, times) => {
    const { items, next } = await page(parts, filter);
    expect([items.map(({ at }) => Date.parse(at)), next]).toEqual([times, undefined]);
  });

  test('counts repeats on one line, and goes on after the last of them', async () => {
    const twins = [partOf([...[4, 3, 2].map((ms) => entry(ms, { action: 'same' })), entry(1)])];
    const first = await page(twins, {}, { limit: 1, foldsRepeats: true });
    expect(first.items).toMatchObject([{ at: isoTime(4), count: 3 }]);
    expect((await page(twins, { cursor: first.next })).items).toEqual([entry(1)]);
  });

  test('ends a long search at a midnight, which says nothing of the entries that it passed', async () => {
    const days = Array.from({ length: 20 }, (_, index) => partOf([entry(index * 0.25 * DAY + 7)]));
    const first = await page(days, { action: 'did 7' }, { mostSearched: 1 });
    expect([first.items, first.next]).toEqual([[], `${4 * DAY}-`]);
    expect((await page(days, { cursor: first.next })).items).toHaveLength(16);
  });

  test('shows a gap under every filter but dates that miss it', async () => {
    const gap = [1000, 3000, 2000].reduce((last, ms) => withLost(last, entry(ms), 'of a test'), undefined);
    expect(gap).toMatchObject({ at: isoTime(1000), gap: { to: isoTime(3000), entries: 3 } });
    const earlierCopy = withLost(undefined, entry(1000), 'of a test');
    const copies = [partOf([earlierCopy]), partOf([gap])];
    expect((await page(copies, { user: 'bo', action: 'x', since: isoTime(2500) })).items).toEqual([gap]);
    expect((await page(copies, { since: isoTime(3001) })).items).toEqual([]);
    expect(withLost(gap, entry(DAY), 'of a test').gap.entries).toBe(1);
  });

  test.each([
    [{ since: 'yesterday' }, 'since'],
    [{ since: '2027-02-30' }, 'since'],
    [{ until: '2027-01-01T10:00:00' }, 'until'],
    [{ until: '9999-12-31' }, 'until'],
    [{ since: '2027-01-02', until: '2027-01-01' }, 'until'],
    [{ cursor: '../x' }, 'cursor'],
    [{ cursor: `${'9'.repeat(20)}-a` }, 'cursor'],
  ])('refuses %j', (query, field) => {
    expect(activityQuery.safeParse(query).error.issues.map(({ path }) => path[0])).toEqual([field]);
  });
});

test('the entries of a capped record keep their order and their ids, and twins stay two', () => {
  const [a, b] = ['a', 'b'].map((action) => ({ at: isoTime(1), user: 'ada', action, request: '' }));
  expect(withIds([a, b, a]).map(({ action }) => action)).toEqual(['a', 'b', 'a']);
  expect(withIds([b, a, b, a]).slice(1)).toEqual(withIds([a, b, a]));
});

test("a file's key says what it holds", () => {
  const key = fileKey('abc', { home: 'u-1', source: 'kubectl' }, [entry(9), entry(5)], 'f'.repeat(64));
  expect(fileAt(key)).toEqual({ key, home: 'u-1', source: 'kubectl', first: isoTime(5), last: isoTime(9), count: 2 });
  expect(fileAt(`${key}.bak`)).toBeUndefined();
});

test.each([1, 30, 700])('adding %i entries at a time leaves few small files', (added) => {
  let files = [];
  for (let round = 0; round < 3000; round++) {
    const taken = filesToMerge(files, added);
    const count = taken.reduce((sum, file) => sum + file.count, added);
    files = [...files.filter((file) => !taken.includes(file)), { count }].filter((file) => file.count < 2500);
    expect(files.length).toBeLessThan(6);
  }
});

test.each([
  ['a few new entries', 1_000, 1_000, 14_000, false],
  ['a few that have gathered', 1_000, 15_000, 0, false],
  ['a burst', 10 * 2 ** 20, 1_000, 0, false],
  ['a flood', 17 * 2 ** 20, 1_000, 0, true],
  ['a few in an outage', 1_000, DAY, 0, false],
  ['many in an outage', 2 * 2 ** 20, 121_000, 0, true],
])('the backlog of %s', (_, bytes, age, due, full) => {
  const records = [{ bytes, createdAt: -age }];
  expect([dueIn(records, 0), isFull(records, 0)]).toEqual([due, full]);
});

test('Status warns only while entries are stuck', () => {
  expect(backlogCheck([])).toEqual([]);
  expect(JSON.stringify(backlogCheck([{ bytes: 1, createdAt: DAY }]))).toMatch(/warning.*1970-01-02/);
});
