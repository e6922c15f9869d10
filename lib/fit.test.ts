import fc from 'fast-check';
import { expect, test } from 'vitest';
import { capFairly, cutTexts, jsonBytes } from './fit';
import { newJournal, RESTORE_FORMAT } from './snapshots/journal';
import { addChange, addLeftOut, addSkipped, noChanges } from './snapshots/report';
import { buildRecord } from './state';

test('a text is kept whole if it fits, and is otherwise cut between characters', () => {
  const unit = fc.constantFrom('a', '"', '\u0001', '語', '😀');
  const property = fc.property(fc.string({ unit, maxLength: 500, size: 'max' }), (text) => {
    const [cut] = cutTexts({ inner: [text] }).inner;
    expect(jsonBytes(cut)).toBeLessThanOrEqual(400);
    if (jsonBytes(text) <= 400) expect(cut).toBe(text);
    else expect([cut.at(-1), cut.isWellFormed(), text.startsWith(cut.slice(0, -1))]).toEqual(['…', true, true]);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  ['a9 a9 b1 b1', 20, 'a9 a9 b1 b1'],
  ['a9 a8 b1 b2', 19, 'a9 b1 b2'],
  ['a30 b1', 20, 'b1'],
])('of %s, room for %i keeps %s', (given, cap, kept) => {
  const items = given.split(' ').map((text) => ({ text, user: text[0] }));
  expect(capFairly(items, cap, ({ text }) => Number(text.slice(1))).map(({ text }) => text)).toEqual(kept.split(' '));
});

test("a restore's journal can be stored whatever the objects are called", () => {
  const holder = { namespace: 'a', namespaceUid: '1', name: 'dev' };
  const start = { ...noChanges(), kind: 'restore', snapshot: 's', prune: false, chosen: {} };
  const journal = { ...newJournal({ clusterPath: 'p', holder }, 'ada'), ...start };
  const item = { type: 'rolebindings', namespace: 'default', name: '\u0001'.repeat(20_000) };
  for (let index = 0; index < 100; index++) {
    addSkipped(journal, item, item.name);
    addLeftOut(journal, item, 'built in');
    for (const action of ['create', 'change', 'remove']) addChange(journal, item, action);
  }
  const { changes, skipped } = JSON.parse(buildRecord(RESTORE_FORMAT, 'x', journal).data.journal);
  expect([changes.length, skipped.length]).toEqual([300, 100]);
});
