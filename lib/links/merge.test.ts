import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { fleetOf, plane, SEEDED } from '@/test/support/fleet';
import { toCsv } from '../files/csv';
import { SORT_FIELDS } from '../fleet/query';
import { FleetTable } from '../fleet/table';
import { FINDING_CODES } from '../problems/catalogue';
import { mergeFleetFiles, readFleetFile } from './merge-csv';
import { findingsPageQuery, mergeFindings } from './merge-findings';
import { fleetPageQuery, mergeFleet } from './merge-fleet';

const NAMES = ['prod', 'dev', 'prod-eu'];
const idOf = ({ cluster, namespace, name }) => `${cluster.name}:${namespace}/${name}`;

/** Pages to the end and back again, and expects each page to be its slice of the whole list. */
function expectPages(pageAt, whole: string[], size: number) {
  const count = Math.max(1, Math.ceil(whole.length / size));
  const expectPage = (page, index) => {
    expect(page.items.map(idOf)).toEqual(whole.slice(index * size, (index + 1) * size));
    expect([page.offset, page.total]).toEqual([index * size, whole.length]);
    expect([page.previous !== undefined, page.next !== undefined]).toEqual([index > 0, index < count - 1]);
    return page;
  };
  let page = expectPage(pageAt(undefined), 0);
  for (let index = 1; index < count; index++) page = expectPage(pageAt(page.next), index);
  for (let index = count - 2; index >= 0; index--) {
    page = expectPage(pageAt(page.previous), index);
    expectPage(pageAt(page.next), index + 1);
  }
}

describe('the merged fleet', () => {
  const tableOf = (planes) => new FleetTable(fleetOf({ planes }));
  const pageOf = (tables, view, size) =>
    mergeFleet(
      Object.entries(tables).map(([name, table]) => ({
        cluster: { name },
        reply: table.query(fleetPageQuery(view, size), 'all'),
      })),
      view,
      size,
    );
  const tables = {
    prod: tableOf([plane('a/web'), plane('b/api')]),
    dev: tableOf([plane('a/web'), plane('a/zoo')]),
  };

  it.each([
    [undefined, 'dev:a/web prod:a/web dev:a/zoo prod:b/api'],
    ['name', 'prod:b/api dev:a/web prod:a/web dev:a/zoo'],
    ['-name', 'dev:a/zoo prod:a/web dev:a/web prod:b/api'],
  ])('sorts by %s, and then by cluster', (sort, rows) => {
    expect(pageOf(tables, { sort }, 9).items.map(idOf).join(' ')).toBe(rows);
  });

  it("keeps its place when the cursor's own cluster has gone", () => {
    const cursor = pageOf(tables, {}, 1).next;
    expect(pageOf({ dev: tables.dev }, { cursor }, 1).items.map(idOf)).toEqual(['dev:a/zoo']);
  });

  it('has a cursor that it did not write refused', () => {
    expect(() => pageOf(tables, { cursor: 'nonsense' }, 1)).toThrow('cursor is not one');
  });

  it('pages forwards and backwards as one table of all the rows lists them', () => {
    const row = fc.record({
      key: fc.constantFrom('a/u', 'a/v', 'a/w', 'b/u', 'b/v', 'c/u'),
      status: fc.constantFrom('True', 'False'),
      className: fc.constantFrom('', 'gold'),
      at: fc.constantFrom('1', '2'),
    });
    const rows = fc.uniqueArray(row, { selector: ({ key }) => key });
    const sorts = fc.constantFrom(undefined, ...SORT_FIELDS.flatMap((field) => [field, `-${field}`]));
    const planeOf = ({ key, status, className, at }, suffix = '') =>
      plane(key + suffix, {
        status: { conditions: [{ type: 'Ready', status, reason: 'X' }] },
        classRef: { name: className },
        metadata: { creationTimestamp: at },
      });
    fc.assert(
      fc.property(fc.tuple(rows, rows, rows), sorts, fc.integer({ min: 1, max: 4 }), (fleets, sort, size) => {
        const each = Object.fromEntries(
          fleets.map((fleet, index) => [NAMES[index], tableOf(fleet.map((one) => planeOf(one)))]),
        );
        // In the one table, the cluster's name is the end of the control plane's. By name, the tenant comes before it.
        const listed = tableOf(fleets.flatMap((fleet, index) => fleet.map((one) => planeOf(one, `.${NAMES[index]}`))))
          .query({ sort }, 'all')
          .items.map(({ namespace, name }) => ({ namespace, name: name[0], cluster: { name: name.slice(2) } }));
        if (sort?.endsWith('name')) {
          const text = ({ name, namespace, cluster }) => name + namespace + cluster.name;
          listed.sort((a, b) => (text(a) < text(b) === (sort === 'name') ? -1 : 1));
        }
        expectPages((cursor) => pageOf(each, { sort, cursor }, size), listed.map(idOf), size);
      }),
      SEEDED,
    );
  });
});

describe('the merged findings', () => {
  const listOf = (kinds: number[]) =>
    kinds.toSorted().map((kind, index) => ({ code: FINDING_CODES[kind], namespace: 'a', name: `n${index}` }));
  const pageOf = (lists, cursor, size) =>
    mergeFindings(
      Object.entries(lists).map(([name, list]) => {
        const { offset, limit } = findingsPageQuery(cursor, name, size);
        return { cluster: { name }, reply: { items: list.slice(offset, offset + limit), total: list.length } };
      }),
      cursor,
      size,
    );

  it('pages forwards and backwards, by kind and then by cluster', () => {
    const kinds = fc.array(fc.nat(3));
    fc.assert(
      fc.property(fc.tuple(kinds, kinds, kinds), fc.integer({ min: 1, max: 4 }), (each, size) => {
        const lists = Object.fromEntries(each.map((list, index) => [NAMES[index], listOf(list)]));
        const whole = FINDING_CODES.slice(0, 4).flatMap((code) =>
          NAMES.toSorted().flatMap((name) =>
            lists[name].filter((one) => one.code === code).map((one) => idOf({ ...one, cluster: { name } })),
          ),
        );
        expectPages((cursor) => pageOf(lists, cursor, size), whole, size);
      }),
      SEEDED,
    );
  });

  it('passes over none of a cluster that was missing from the last page', () => {
    const lists = { dev: listOf([1, 1, 1]), prod: listOf([0]) };
    const { next } = pageOf({ dev: lists.dev }, undefined, 2);
    expect(pageOf(lists, next, 2).items.map(idOf)).toEqual(['prod:a/n0', 'dev:a/n2']);
  });
});

describe('the merged CSV file', () => {
  const HEADER = 'name,tenant,status,class,created,last snapshot';
  const file = (cluster, ...lines) => ({ cluster, ...readFleetFile(lines.map((line) => `${line}\r\n`).join('')) });

  it.each([
    [undefined, 'dev,web prod,web prod,api'],
    ['status', 'prod,web prod,api dev,web'],
    ['class', 'prod,api prod,web dev,web'],
    ['age', 'prod,api dev,web prod,web'],
    ['snapshot', 'prod,web dev,web prod,api'],
  ])('sorts by %s', (sort, order) => {
    const files = [
      file('prod', HEADER, 'web,a,failing,b,1,2', 'api,b,pending,,3,'),
      file('dev', HEADER, 'web,a,ready,c,2,1'),
    ];
    const lines = mergeFleetFiles(files, sort).trim().split('\r\n').slice(1);
    expect(lines.map((line) => line.split(',', 2).join()).join(' ')).toBe(order);
  });

  it("matches columns by title, and makes a linked file's formulas harmless", () => {
    const files = [file('dev', HEADER, 'a,t,ready,,1,'), file('prod', `=x,${HEADER}`, '=cmd(),b,t,ready,"g;+1",1,')];
    expect(mergeFleetFiles(files, 'name')).toBe(
      `cluster,${HEADER},'=x\r\ndev,a,t,ready,,1,,\r\nprod,b,t,ready,"g;'+1",1,,'=cmd()\r\n`,
    );
  });

  it('leaves every cell as its own cluster wrote it', () => {
    fc.assert(
      fc.property(fc.string({ unit: fc.constantFrom(...'=+a ,;"\'\t\r\né') }), (cell) => {
        const rows = [HEADER.split(','), ['web', 'a', 'ready', cell, '1', '']];
        expect(mergeFleetFiles([{ cluster: 'dev', ...readFleetFile(toCsv(rows)) }], undefined)).toBe(
          toCsv(rows.map((row, index) => [index === 0 ? 'cluster' : 'dev', ...row])),
        );
      }),
      SEEDED,
    );
  });

  it.each([
    ['nothing', ''],
    ['a page', '<html></html>'],
    ['a row that is cut short', `${HEADER}\r\nweb,a`],
    ['a cluster column of its own', `${HEADER},cluster\r\n`],
    ['too many columns', `${HEADER}${',x'.repeat(99)}\r\n`],
  ])('refuses %s', (_, text) => {
    expect(() => readFleetFile(text)).toThrow(/not a list|Record Length/);
  });
});
