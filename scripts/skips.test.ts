import { expect, test } from 'vitest';
import { skipSummary } from './skips.js';

const ran = [
  { fullName: 'one (needs helm)', status: 'passed' },
  { fullName: 'two', status: 'failed' },
];

test('nothing is said when every test ran', () => {
  expect(skipSummary(ran)).toBeUndefined();
});

test('skipped tests are named once, under what they lack', () => {
  const names = ['the chart (needs helm) lints', 'the chart (needs helm) installs', 'names (needs CRDs)', 'odd'];
  expect(skipSummary([...ran, ...names.map((fullName) => ({ fullName, status: 'skipped' }))])).toBe(
    'Skipped 4 of 6 tests: because they need helm, "the chart"; because they need CRDs, "names"; with no reason given, "odd".',
  );
});
