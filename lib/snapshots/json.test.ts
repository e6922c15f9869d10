import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseLossless, splitList, stringifyLossless, unparsedAt } from './json';

const SEEDED = { seed: 26, numRuns: 200 };
const tricky = fc.string({ unit: fc.constantFrom('"', '\\', '[', ']', '{', '}', ',', '"items":[', 'é', '\n') });
const objects = fc.dictionary(fc.oneof(tricky, fc.constant('items')), fc.oneof(tricky, fc.jsonValue()), { maxKeys: 4 });
const depthOf = (value: unknown): number =>
  typeof value === 'object' && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

test('a list is split into the objects that JSON.parse finds, however it is spaced', () => {
  fc.assert(
    fc.property(objects, fc.array(objects), fc.constantFrom(0, 2), (metadata, items, indent) => {
      const text = JSON.stringify({ kind: 'items', metadata, items, after: metadata }, null, indent);
      const split = splitList(text);
      expect({ ...JSON.parse(split.rest), items: split.items.map((each) => JSON.parse(each.text)) }).toEqual(
        JSON.parse(text),
      );
      expect(split.items.map(({ depth }) => depth)).toEqual(items.map(depthOf));
    }),
    SEEDED,
  );
  expect(splitList('{"items":null}')).toEqual({ rest: '{"items":null}', items: [] });
});

test('no nesting and no number of escapes overflows the stack', () => {
  const deep = `${'{"a":'.repeat(10_000)}9007199254740993${'}'.repeat(10_000)}`;
  expect(splitList(`{"items":[${deep}]}`).items).toEqual([{ text: deep, depth: 10_000, values: 10_000 }]);
  expect(parseLossless(deep)).toBeTypeOf('object');
  const escaped = `{"a":"${'\\n'.repeat(5_000_000)}","b":9007199254740993}`;
  expect(stringifyLossless(parseLossless(escaped)) === escaped).toBe(true);
  expect(unparsedAt('{"a":["unfinished', 0).depth).toBe(2);
});

test('a large integer stays exact after a space too', () => {
  expect(stringifyLossless(parseLossless('{"a": 9007199254740993, "b": " 9007199254740993"}'))).toBe(
    '{"a":9007199254740993,"b":" 9007199254740993"}',
  );
});
