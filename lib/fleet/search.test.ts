import fc from 'fast-check';
import { expect, test } from 'vitest';
import { SEEDED } from '../../test/support/fleet';
import { fleetFilter } from './api';
import {
  applySearch,
  chipsOf,
  clusterField,
  FIELDS,
  FILTER_KEYS,
  parseSearch,
  suggest,
  textOf,
  withoutChip,
} from './search';
import { countValues } from './values';

function entered(text, filter = {}, fields = FIELDS) {
  const search = parseSearch(text, fields);
  return { ...filter, ...(search.q && { q: search.q }), ...applySearch(search, filter, fields) };
}

test('the bar has every filter that the API has', () => {
  expect([...FILTER_KEYS, 'sort'].sort()).toEqual(Object.keys(fleetFilter.shape).sort());
});

test.each([
  ['', {}],
  ['  Check   out ', { q: 'Check out' }],
  ['acme/dev', { q: 'acme/dev' }],
  ['web tenant:Acme status:fa db', { q: 'web db', namespace: 'acme', status: 'failing' }],
  ['Namespace: acme', { namespace: 'acme' }],
  ['status:NotReady', { status: 'not-ready' }],
  ['creator:system:serviceaccount:ci:deploy', { createdBy: 'system:serviceaccount:ci:deploy' }],
  ['creator:"Ada \\"L\\" King" web', { q: 'web', createdBy: 'Ada "L" King' }],
  ['creator:"Ada King', { createdBy: 'Ada King' }],
  ['label:env=prod web', { q: 'web', label: 'env=prod' }],
  ['label:env = prod, !old', { label: 'env = prod,!old' }],
  ['label:env notin (a, b) label:team index', { q: 'index', label: 'env notin (a, b),team' }],
  ['label: "env in (a)"', { label: 'env in (a)' }],
  ['holds:Jobs.batch', { holds: 'jobs.batch' }],
  ['expires:never idle:90m last-snapshot:7d', { expiresWithin: 'never', idleFor: '5400', snapshotOlderThan: '604800' }],
])('%j is entered as %j', (text, filter) => {
  expect(entered(text)).toEqual(filter);
});

test('a label joins those that are there, and another value replaces the one that is there', () => {
  expect(entered('label:b,a class:new', { label: 'a', class: 'old' })).toEqual({ label: 'a,b', class: 'new' });
});

test.each([
  ['colour:red', 'There is no filter "colour:". Use tenant, status'],
  ['cluster:prod', 'There is no filter "cluster:"'],
  ['tenant:', 'such as tenant:acme'],
  ['tenant:a_b', 'contains "_"'],
  ['tenant:a tenant:b', 'one value at a time'],
  ['status:broken', 'Choose one of ready'],
  ['label:a=b=c', '"a=b=c" is not a label selector'],
  ['label:env in (a', 'is not a label selector'],
  ['label:,', 'Enter a label selector'],
  ['holds:apps/v1', 'is not a type'],
  ['idle:never', 'such as 90m, 12h or 30d.'],
  ['expires:7', 'or "never"'],
])('%j is refused', (text, message) => {
  expect(() => entered(text)).toThrow(message);
});

test('only linked clusters can be chosen', () => {
  const fields = [clusterField(['dev', 'prod'])];
  expect(entered('cluster:dev,prod', {}, fields)).toEqual({ cluster: 'dev,prod' });
  expect(() => entered('cluster:test', {}, fields)).toThrow('Choose from dev, prod.');
});

test("a URL's filters are chips in its order, and its mistakes are marked", () => {
  const filter = { idleFor: '86400', q: 'web', sort: 'age', label: 'env in (a,b), =', expiresWithin: 'soon' };
  const chips = chipsOf(filter, FIELDS);
  expect(chips.map((chip) => [textOf(chip), Boolean(chip.fault)])).toEqual([
    ['idle:1d', false],
    ['label:"env in (a,b)"', false],
    ['label:"="', true],
    ['expires:soon', true],
  ]);
  expect(chips.map((chip) => withoutChip(chip, filter))).toStrictEqual([
    { idleFor: undefined },
    { label: '=' },
    { label: 'env in (a,b)' },
    { expiresWithin: undefined },
  ]);
});

test.each([
  ['', FIELDS.map(({ name }) => `${name}:`)],
  ['web C', ['web class:', 'web creator:']],
  ['checkout', []],
  ['web env=Prod', ['web label:env=Prod']],
  ['colour:', []],
  ['web tenant:', ['web tenant:acme-pay', 'web tenant:"Ada King"']],
  ['namespace:PAY', ['tenant:acme-pay']],
  ['tenant:acme st', ['tenant:acme status:']],
])('%j suggests %j', (text, expected) => {
  const values = [{ value: 'acme-pay', count: 2 }, { value: 'Ada King' }];
  expect(suggest(text, FIELDS, values).map((each) => each.text)).toEqual(expected);
});

test.each([
  ['', 'my-dev 3, dev-2 2, dev 1, prod 1'],
  ['DEV', 'dev 1, dev-2 2, my-dev 3'],
  ['none', ''],
])('the values that contain %j are counted and ranked', (text, expected) => {
  const rows = [
    ['my-dev', 'dev-2'],
    ['my-dev', 'dev-2', 'prod'],
    ['my-dev', 'dev'],
    [undefined, ''],
  ];
  const { items } = countValues(rows, (row) => row, text);
  expect(items.map(({ value, count }) => `${value} ${count}`).join(', ')).toBe(expected);
});

test('any filter, written out as text and entered again, is the same filter, and the API takes it', () => {
  const name = fc.stringMatching(/^[a-z]([a-z0-9-]{0,8}[a-z0-9])?$/);
  const seconds = fc
    .oneof(
      fc.nat(),
      fc.nat(400).map((days) => days * 86_400),
    )
    .map(String);
  const requirement = fc
    .tuple(name, name, fc.nat(6))
    .map(([a, b, form]) => [a, `!${a}`, `${a}=`, `${a}=${b}`, `${a} != ${b}`, `${a} in (${b}, x)`, `x.io/${a}`][form]);
  const filters = fc.record(
    {
      namespace: name,
      organisation: name,
      class: name,
      holds: name,
      status: fc.constantFrom('ready', 'failing', 'not-ready'),
      label: fc.uniqueArray(requirement, { minLength: 1, maxLength: 3 }).map((terms) => terms.join(',')),
      createdBy: fc.string({ unit: fc.constantFrom(...'aB:@ "\\=,(é') }).map((text) => text.trim() || 'ada'),
      expiresWithin: fc.oneof(seconds, fc.constant('never')),
      idleFor: seconds,
      snapshotOlderThan: seconds,
      q: fc.array(name, { minLength: 1, maxLength: 3 }).map((words) => words.join(' ')),
    },
    { requiredKeys: [] },
  );
  fc.assert(
    fc.property(filters, (filter) => {
      const text = [filter.q ?? '', ...chipsOf(filter, FIELDS).map(textOf)].join(' ');
      expect(entered(text)).toEqual(filter);
      expect(fleetFilter.safeParse(filter).error).toBeUndefined();
    }),
    SEEDED,
  );
});
