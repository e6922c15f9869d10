import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { SEEDED } from '@/test/support/fleet';
import { groupBy } from '../group-by';
import { buildRecord, readRecord } from '../state';
import { applyChanges, condensed, DELETED_LINES, relinked } from './changes';
import { csvHeader, csvLines } from './csv';
import { DAY, dayOf, firstDayAt } from './days';
import { Ledger } from './ledger';
import { SHARD_FORMAT, shardOf, shardsOf } from './record';
import { reportOn } from './report';
import { survey } from './survey';

const HOUR = 3600;
const NOW = Date.parse('2026-03-31T12:00:00Z') / 1000;
const ACME = { namespace: 'acme', uid: 'a' };
const CLOCK = { since: NOW - 60 * DAY, seenAt: NOW };
const ago = (hours) => NOW - hours * HOUR;

const began = (name, from, account = ACME) => ({ ...account, kind: 'began', name, from });
const ended = (name, from, to, account = ACME) => ({ ...account, kind: 'ended', name, from, to });
const counted = (name, at, requests, errors = 0, account = ACME) => ({
  ...account,
  kind: 'counted',
  name,
  at,
  requests,
  errors,
});
const measured = (name, at, bytes, account = ACME) => ({ ...account, kind: 'measured', name, at, objects: 1, bytes });
const sized = (name, bytes, from = ago(1)) => ({ name, from, size: { objects: 1, bytes, measuredAt: `at ${bytes}` } });

/** Through the stored text, as a replica gets it. */
const after = (changes, shard = [], now = NOW) =>
  readRecord(SHARD_FORMAT, buildRecord(SHARD_FORMAT, 'shard', applyChanges(shard, changes, now)));

function report(shard, present = [], { filter = {}, clock = CLOCK, now = NOW, isKnown = true } = {}) {
  const ledger = new Ledger(firstDayAt(NOW));
  ledger.put('0', shard);
  const book = ledger.from(firstDayAt(now)).get('acme/a');
  const tenancy = { namespace: 'acme', isDeleted: false, isKnown, present, book };
  const { rows, ...rest } = reportOn([tenancy], filter, clock ?? undefined, now);
  return { items: rows.map(({ row }) => row), ...rest };
}

describe('hours', () => {
  test.each([
    ['one that runs needs no record', [], [{ name: 'a', from: ago(5) }], 5],
    ['only 30 days count', [], [{ name: 'a', from: ago(9000) }], 29 * 24 + 12],
    ['a deleted one stays', [began('a', ago(30)), ended('a', ago(30), ago(2))], [], 28],
    ['one that was never listed', [ended('a', ago(3), ago(2))], [], 1],
    ['two replicas saw it go', [ended('a', ago(3), ago(2)), ended('a', ago(3), ago(2))], [], 1],
    ['a name that came back', [ended('a', ago(9), ago(7))], [{ name: 'a', from: ago(1) }], 3],
    ['a deletion that is stuck', [ended('a', ago(9), ago(7))], [{ name: 'a', from: ago(9), to: ago(7) }], 2],
    ['a deletion that is not stored yet', [began('a', ago(4))], [], 4],
    [
      'a replica knows better than the clock',
      [began('a', ago(9)), { ...ended('a', ago(9), ago(8)), kind: 'vanished' }, ended('a', ago(9), ago(6))],
      [],
      3,
    ],
    [
      'the clock does not overrule a replica',
      [began('a', ago(9)), ended('a', ago(9), ago(6)), { ...ended('a', ago(9), ago(1)), kind: 'vanished' }],
      [],
      3,
    ],
  ])('%s', (_, changes, present, hours) => {
    const { items, totals, days } = report(after(changes), present);
    expect([items.length, totals.hours, days.reduce((sum, day) => sum + day.hours, 0)]).toEqual([1, hours, hours]);
  });

  test('they are exact under churn, with two replicas that store at any pace', () => {
    const life = fc.record({ name: fc.nat(40), seconds: fc.integer({ min: 5, max: 20_000 }), writer: fc.nat(3) });
    const property = fc.property(fc.array(life, { minLength: 1, maxLength: 90, size: 'max' }), (lives) => {
      let [time, shard] = [ago(28 * 24), []];
      const queues = [[], []];
      for (const { name, seconds, writer } of lives) {
        for (const queue of queues) queue.push(ended(`pr-${name}`, time, time + seconds));
        time += seconds;
        if (queues[writer]) shard = after(condensed(queues[writer].splice(0)), shard);
      }
      for (const queue of queues) shard = after(queue, shard);
      expect(report(shard).totals.hours).toBeCloseTo((time - ago(28 * 24)) / HOUR, 2);
      expect(shard[0].lines.length).toBeLessThanOrEqual(DELETED_LINES.account + 1);
    });
    fc.assert(property, { ...SEEDED, numRuns: 40 });
  });
});

describe('the survey', () => {
  const look = (shard, running, more = {}) =>
    survey(shard, running, { now: NOW, seenAt: ago(3), refreshesSizes: false, costCentreOf: () => '', ...more });
  const running = { ...ACME, ...sized('a', 10, ago(10)) };
  const stored = after(look([], [running]));

  test('asks for nothing while the record agrees', () => {
    expect(look(stored, [running], { refreshesSizes: true })).toEqual([]);
    const grown = [{ ...running, size: { objects: 1, bytes: 11 } }];
    expect(look(stored, grown)).toEqual([]);
    expect(look(stored, grown, { refreshesSizes: true })).toMatchObject([{ kind: 'measured', bytes: 11 }]);
  });

  test.each([
    ['deleted', [], 7],
    ['made again', [{ ...ACME, name: 'a', from: ago(1) }], 8],
    ['moved', [{ namespace: 'other', uid: 'o', name: 'a', from: ago(1) }], 7],
    ['made again in a new namespace of that name', [{ ...ACME, uid: 'new', name: 'a', from: ago(1) }], 7],
  ])('one that was %s while Planedeck was down counts until it was last seen', (_, now, hours) => {
    const shard = after(look(stored, now), stored);
    expect(
      report(
        shard,
        now.filter(({ uid }) => uid === 'a'),
      ).totals.hours,
    ).toBe(hours);
    expect(look(shard, now)).toEqual([]);
  });

  test('a tenant that has gone keeps its last cost centre, and then expires', () => {
    const charged = after(look(stored, [running], { costCentreOf: () => 'CC-1' }), stored);
    const gone = after(look(charged, [], { costCentreOf: () => undefined }), charged);
    expect(gone).toMatchObject([{ costCentre: 'CC-1' }]);
    const now = NOW + 30 * DAY;
    expect(after(look(gone, [], { now, costCentreOf: () => undefined }), gone, now)).toEqual([]);
  });
});

describe('a report', () => {
  const shard = after([
    began('a', ago(100)),
    counted('a', ago(30 * 24), 1000),
    counted('a', ago(29 * 24), 5, 2),
    counted('a', NOW, 1),
    measured('a', ago(24), 70),
    counted('b', NOW, 9),
  ]);
  const present = [sized('a', 10, ago(100)), sized('b', 20), { name: 'new', from: ago(1) }];
  const names = (sort) => report(shard, present, { filter: { sort } }).items.map(({ name }) => name);

  test('has the most bytes first, and the unknown last either way', () => {
    expect([names(undefined), names('bytes'), names('-errors'), names('-name')]).toEqual([
      ['b', 'a', 'new'],
      ['a', 'b', 'new'],
      ['a', 'b', 'new'],
      ['new', 'b', 'a'],
    ]);
  });

  test('sums what is known, and says what it left out', () => {
    const { items, days } = report(shard, present, { filter: { groupBy: 'tenant' } });
    expect(items).toMatchObject([
      { name: 'acme', bytes: 30, unmeasured: 1, requests: 15, errors: 2, measuredAt: 'at 10' },
    ]);
    expect(days.slice(-3)).toMatchObject([
      { bytes: null, unmeasured: 1, requests: 0 },
      { bytes: 70, unmeasured: 0 },
      { day: '2026-03-31', bytes: 30, unmeasured: 1, requests: 10 },
    ]);
    expect(days[0]).toMatchObject({ day: '2026-03-02', requests: 5, bytes: 0 });
  });

  test('does not pass off an incomplete measurement as the whole size', () => {
    const partial = { ...present[0], size: { objects: 1, bytes: 10, incomplete: true } };
    expect(report([], [partial]).totals).toMatchObject({ bytes: 10, unmeasured: 1 });
  });

  test('of one control plane has its days alone', () => {
    expect(report(shard, present, { filter: { name: 'b' } }).days.at(-1)).toMatchObject({ bytes: 20, requests: 9 });
  });

  test('moves on at midnight without a write', () => {
    expect(report(shard, present, { now: NOW + DAY }).totals.requests).toBe(10);
  });

  test('never gives zero for what is unknown', () => {
    expect(report([], present, { clock: null }).totals).toMatchObject({
      requests: null,
      errors: null,
      countedAt: null,
    });
    expect(report(shard, present, { isKnown: false }).totals).toMatchObject({ bytes: 30, requests: null, hours: null });
    const { days } = report([], present.slice(2), { clock: { since: ago(1), seenAt: NOW } });
    expect(days.slice(-2)).toMatchObject([
      { bytes: null, requests: null, hours: null },
      { bytes: null, requests: 0, hours: 1 },
    ]);
  });

  test('does not count a size on the day that its control plane left', () => {
    const moved = after([measured('a', ago(48), 5), measured('a', ago(25), 5), ended('a', ago(50), ago(24))]);
    expect(
      report(moved)
        .days.slice(-3)
        .map(({ bytes }) => bytes),
    ).toEqual([5, null, null]);
  });

  test('is safe in a spreadsheet', () => {
    const row = { ...report([], present.slice(2), { clock: null }).items[0], costCentre: '=cmd()' };
    expect(csvHeader('tenant') + csvLines('tenant', [row])).toBe(
      'tenant,cost centre,deleted,control planes,not measured,objects,bytes,measured at,requests,errors,counted at,control-plane hours\r\n' +
        "acme,'=cmd(),false,1,1,unknown,unknown,unknown,unknown,unknown,unknown,1\r\n",
    );
    expect(csvLines('costCentre', [{ ...row, name: '', controlPlanes: 0, unmeasured: 0 }])).toBe(
      '(no cost centre),0,0,,,,unknown,unknown,unknown,1\r\n',
    );
  });
});

test('the ledger follows a shard as it changes and goes', () => {
  const ledger = new Ledger(firstDayAt(NOW));
  const first = after([counted('a', NOW, 3), measured('a', NOW, 7)]);
  const second = after([counted('b', NOW, 4)], first);
  const fresh = new Ledger(firstDayAt(NOW));
  for (const shard of [first, second]) ledger.put('0', shard);
  fresh.put('0', second);
  expect(ledger.from(firstDayAt(NOW))).toEqual(fresh.from(firstDayAt(NOW)));
  ledger.put('0', undefined);
  expect(ledger.from(firstDayAt(NOW)).size).toBe(0);
});

test('a relink joins the earlier history to the new, once', () => {
  const old = { ...ACME, uid: 'old' };
  const shard = after([
    began('a', ago(1)),
    counted('a', NOW, 1),
    counted('a', NOW, 2, 0, old),
    ended('a', ago(9), ago(5), old),
  ]);
  const uids = new Map([['old', 'a']]);
  const joined = relinked(shard, uids, NOW);
  expect(report(joined, [{ name: 'a', from: ago(1) }]).items).toMatchObject([{ requests: 3, hours: 5 }]);
  expect(relinked(joined, uids, NOW)).toEqual(joined);
});

test('waiting counts of one day become one', () => {
  const changes = [counted('a', NOW, 1, 1), counted('a', NOW + 10, 2), counted('a', NOW + DAY, 4)];
  expect(condensed(changes)).toEqual([counted('a', NOW + 10, 3, 1), changes[2]]);
});

describe('the size of a record', () => {
  const busy = (name, days = '999999,9999,0,99999,999999999') => ({
    name,
    runningSince: ago(900),
    first: dayOf(NOW) - 29,
    days: Array(30).fill(days).join(),
  });
  const namesOf = (length) => Array.from({ length }, (_, index) => `${'n'.repeat(50)}-${index}`);

  test('a tenant of 10,000 spreads over its own shards, and loses nothing', () => {
    const byShard = groupBy(namesOf(10_000), (name) => shardOf('acme', name));
    expect([...byShard.keys()].sort()).toEqual(shardsOf('acme').sort());
    const [largest] = [...byShard.values()].sort((a, b) => b.length - a.length);
    const shard = [{ ...ACME, lines: largest.map((name) => busy(name)) }];
    expect(after([], shard)).toEqual(shard);
  });

  test('a larger one loses its past sizes, and its neighbour nothing', () => {
    const neighbour = { namespace: 'small', uid: 's', lines: [busy('one')] };
    const shard = after([], [neighbour, { ...ACME, lines: namesOf(1100).map((name) => busy(name)) }]);
    expect(shard).toMatchObject([neighbour, { lines: namesOf(1100).map((name) => busy(name, '999999,9999,0,-1,-1')) }]);
  });

  test('churn is summed, and takes no line from a quieter tenant', () => {
    const churn = Array.from({ length: 10 }, (_, tenant) => ({ namespace: `ci-${tenant}`, uid: 'c' }))
      .concat(ACME)
      .flatMap((account) => namesOf(300).map((name, at) => ended(name, ago(at + 1), ago(at), account)));
    const shard = after([ended('only', ago(500), ago(499), { namespace: 'quiet', uid: 'q' }), ...churn]);
    expect(shard[0].lines).toMatchObject([{ name: 'only' }]);
    expect(shard.flatMap(({ lines }) => lines.filter(({ name }) => name)).length).toBeLessThanOrEqual(
      DELETED_LINES.shard,
    );
    expect(report(shard).totals.hours).toBe(300);
  });
});
