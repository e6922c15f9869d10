import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { formatDuration, parseDuration, secondsIn } from '../duration';
import {
  expiryAfter,
  expiryOf,
  graceAnnotation,
  isProtected,
  limitsOf,
  protectionAnnotations,
  scheduleOf,
  withClassLifetime,
} from './lifetime';

const annotated = (annotations) => ({
  metadata: {
    name: 'a',
    annotations: Object.fromEntries(Object.entries(annotations).map(([key, value]) => [`planedeck.dev/${key}`, value])),
  },
});

test.each([
  ['90m', 5400],
  [' 12h ', 43_200],
  ['30d', 2_592_000],
  ...['', '0h', '5', 'h', '1.5h', '-1h', '1h30m', '2H', '1w'].map((text) => [text, undefined]),
])('the duration %j is %j seconds', (text, seconds) => expect(parseDuration(text)).toBe(seconds));

test.each([
  ['0m', 'longer than zero'],
  ['1234567s', 'at most six digits'],
  ['soon', 'a number and one of the units'],
])('the duration %j is refused with "%s"', (text, cause) => expect(() => secondsIn(text, 'field')).toThrow(cause));

test('a duration reads back as it was written', () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 999_999 }), (seconds) => parseDuration(formatDuration(seconds)) === seconds),
    { seed: 17 },
  );
});

test.each([
  ['2030-01-31T18:00:00Z', Date.UTC(2030, 0, 31, 18)],
  ['2030-01-31T20:00:00.5+02:00', Date.UTC(2030, 0, 31, 18, 0, 0, 500)],
  ['2030-01-31t18:00:00z', Date.UTC(2030, 0, 31, 18)],
  ...[
    '',
    '1',
    '2h',
    'never',
    '2020',
    '2020-01-31',
    '2020-01-31T18:00:00',
    '2020-02-31T00:00:00Z',
    '2020-13-01T00:00:00Z',
  ].map((text) => [text, NaN]),
])('the expiry %j is %j', (text, time) => expect(expiryOf(annotated({ 'expires-at': text }))).toBe(time));

test('an expiry is never sooner than was asked', () => {
  expect(expiryAfter(60, Date.UTC(2030, 0, 1, 0, 0, 0, 1))).toBe('2030-01-01T00:01:01Z');
});

test('a value that cannot be read loosens nothing', () => {
  expect(['true', 'True', 'yes', '', 'false'].map((value) => isProtected(annotated({ protected: value })))).toEqual([
    true,
    true,
    true,
    true,
    false,
  ]);
  expect(limitsOf(annotated({ 'max-lifetime': 'a week', 'allow-destroy': 'no' }))).toEqual({
    maxLifetime: NaN,
    allowDestroy: false,
  });
});

test.each([
  [{}, undefined],
  [{ 'default-lifetime': '2h' }, 2],
  [{ 'max-lifetime': '8h' }, 8],
  [{ 'default-lifetime': '9h', 'max-lifetime': '8h' }, 8],
  [{ 'default-lifetime': 'soon' }, undefined],
])('a class with %j gives %j hours', (limits, hours) => {
  const expiry = expiryOf(withClassLifetime(annotated({}), annotated(limits)));
  expect(expiry && Math.round((expiry - Date.now()) / 3_600_000)).toBe(hours);
});

test.each([
  [{ 'snapshot-keep': '3' }, undefined],
  [{ 'snapshot-every': '1d' }, { every: 86_400, keep: 7 }],
  [
    { 'snapshot-every': '5m', 'snapshot-keep': '60' },
    { every: 300, keep: 60 },
  ],
  [{ 'snapshot-every': '1m' }, null],
  [{ 'snapshot-every': 'daily' }, null],
  ...['0', '', '61', '1.5', 'all'].map((keep) => [{ 'snapshot-every': '1d', 'snapshot-keep': keep }, null]),
])('the schedule of %j is %j', (annotations, schedule) => expect(scheduleOf(annotated(annotations))).toEqual(schedule));

test('the day of grace counts from now, and lifting the protection gives it only once the expiry has passed', () => {
  vi.setSystemTime('2030-01-01T00:00:00Z');
  onTestFinished(() => void vi.useRealTimers());
  const lift = (expiry) => protectionAnnotations(annotated({ protected: 'true', 'expires-at': expiry }), false);
  expect(graceAnnotation()).toEqual({ 'planedeck.dev/expires-at': '2030-01-02T00:00:00Z' });
  expect(lift('2029-12-31T00:00:00Z')).toEqual({ 'planedeck.dev/protected': null, ...graceAnnotation() });
  expect(lift('2030-01-01T01:00:00Z')).toEqual({ 'planedeck.dev/protected': null });
});
