import fc from 'fast-check';
import { expect, it, test } from 'vitest';
import { annotationsFromText, annotationsToText, labelChanges, labelsFromText, labelsToText } from './label-text';

it.each(['a=1\nb=2', ' a = 1 \r\n\r\nb=2\r\n', 'a=1, b=2', 'a: "1"\nb: 2', '\uFEFFa=1\rb=2'])('reads %j', (text) => {
  expect(labelsFromText(text)).toEqual({ a: '1', b: '2' });
});

it.each([
  ['a', '"a" is not key=value.'],
  ['a=1\na=2', '"a" is given twice.'],
])('refuses %j', (text, message) => {
  expect(() => labelsFromText(text)).toThrow(message);
});

it("patches only what changed, and leaves the controllers' labels alone", () => {
  const before = labelsFromText(
    labelsToText({ same: '', gone: '1', changed: '1', 'controlplane.kplane.dev/name': 'x' }),
  );
  expect(labelChanges(before, { same: '', changed: '2', added: '3' })).toEqual({
    gone: null,
    changed: '2',
    added: '3',
  });
});

test('an annotation is the rest of its line', () => {
  expect(annotationsFromText('note: see #12: {a}\r\n\nurl = https://a.test/#b\nempty:', 'f')).toEqual({
    note: 'see #12: {a}',
    url: 'https://a.test/#b',
    empty: '',
  });
  expect(() => annotationsFromText('a: "b" c', 'f')).toThrow('begins with a quotation mark');
  expect(() => annotationsFromText('a: 1\na: 2', 'f')).toThrow('given twice');
});

test('any annotation survives the form', () => {
  const value = fc.string({ unit: fc.constantFrom(...' \n\r\t#:"\'\\=a\u2028') });
  const property = fc.property(value, (note) => {
    expect(annotationsFromText(annotationsToText({ note, other: 'x' }), 'f')).toEqual({ note, other: 'x' });
  });
  fc.assert(property, { seed: 15, numRuns: 500 });
});
