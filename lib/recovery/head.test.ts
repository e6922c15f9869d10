import { describe, expect, test } from 'vitest';
import { losesLiveData, verdictOn } from './found';
import { bestSnapshot, HEAD_FORMAT, isOfSource, keptBefore, sourcesIn, usualSource, type Head } from './head';

const at = (minute: number) => new Date(Date.UTC(2030, 0, 1, 0, minute)).toISOString();
const version = (minute: number, controlPlanes: number, tenants = 1) => ({
  savedAt: at(minute),
  spread: 1,
  pieces: [],
  counts: { controlPlanes, tenants },
});
const head = (latest, more = {}): Head => ({ ...HEAD_FORMAT, cluster: '', latest, origins: [], ...more });
const saved = (...versions): Head =>
  versions.reduce((last, next) => head(next, { before: keptBefore(last, next) }), undefined);
const from = (installation: string, minute: number) => ({ origins: [{ installation, until: at(minute) }] });
const sources = (heads, snapshots = []) => sourcesIn(new Map(Object.entries<Head>(heads)), snapshots);

describe('the state from before a loss', () => {
  test.each([
    ['growth keeps none', [version(0, 5), version(1, 6)], undefined],
    ['a wipe in many steps keeps the first', [version(0, 9), version(1, 8), version(2, 4), version(3, 0, 0)], at(0)],
    ['deletions far apart are separate runs', [version(0, 9), version(1, 8), version(60, 7)], at(1)],
    ['a great loss outlasts later changes', [version(0, 9), version(1, 1), version(600, 2), version(900, 1)], at(0)],
    ['but only for a day', [version(0, 9), version(1, 1), version(1500, 2)], undefined],
    ['it goes once all is back', [version(0, 9), version(1, 8), version(2, 9), version(3, 10)], undefined],
  ])('%s', (_, versions, savedAt) => {
    expect(saved(...versions).before?.savedAt).toBe(savedAt);
  });
});

describe('the state that is recovered unless another is named', () => {
  const later = [{ id: 's', installation: 'a', takenAt: at(30) }];
  test.each([
    ['the only one', { a: head(version(0, 2)) }, [], 'a'],
    ['never a new empty installation', { a: head(version(0, 2)), b: head(version(9, 0, 0)) }, [], 'a'],
    ['neither of two fleets', { a: head(version(0, 2)), b: head(version(9, 3)) }, [], undefined],
    ['the heir, after a second disaster', { a: head(version(0, 2)), b: head(version(9, 2), from('a', 5)) }, [], 'b'],
    [
      'neither, if the original went on saving',
      { a: head(version(7, 2)), b: head(version(9, 2), from('a', 5)) },
      [],
      undefined,
    ],
    ['or went on taking snapshots', { a: head(version(0, 2)), b: head(version(9, 2), from('a', 5)) }, later, undefined],
    ['the latest, after one deletion', { a: saved(version(0, 2), version(1, 1)) }, [], 'a'],
    ['the one before a whole wipe', { a: saved(version(0, 2), version(1, 1), version(2, 0, 0)) }, [], 'a-before'],
    ['neither, after most has gone', { a: saved(version(0, 9), version(1, 2)) }, [], undefined],
  ])('%s', (_, heads, snapshots, id) => {
    expect(usualSource(sources(heads, snapshots))?.id).toBe(id);
  });
});

test.each([
  ['b', 50, true],
  ['a', 4, true],
  // The original went on after b had been recovered from it.
  ['a', 6, false],
  // A drill's copy of the original's snapshot, and then the drill's own.
  ['drill', 1, true],
  ['drill', 3, false],
  ['other', 1, false],
  [undefined, 1, false],
])('a snapshot that %s took at minute %i counts for b: %s', (installation, minute, counts) => {
  const heads = {
    a: head(version(0, 1)),
    b: head(version(9, 1), from('a', 5)),
    drill: head(version(3, 1), from('a', 2)),
  };
  const source = sources({ ...heads, other: head(version(0, 1)) }).find(({ id }) => id === 'b');
  expect(isOfSource({ id: '', installation, takenAt: at(minute) }, source)).toBe(counts);
});

test('the latest complete snapshot comes first, and one from before a restore last', () => {
  const all = [
    { id: 'undo', takenAt: at(4), isComplete: true, purpose: 'undo' },
    { id: 'partial', takenAt: at(3), isComplete: false },
    { id: 'older', takenAt: at(1), isComplete: true },
    { id: 'latest', takenAt: at(2), isComplete: true },
  ];
  expect([4, 3, 2, 1, 0].map((length) => bestSnapshot(all.slice(0, length))?.id)).toEqual([
    'latest',
    'older',
    'partial',
    'undo',
    undefined,
  ]);
});

test.each([
  ['older than the snapshot', 0, true, false, 'survived'],
  ['older than the snapshot, and emptied since', 0, false, false, 'survived'],
  ['new and empty', 30, false, false, 'empty'],
  ['new and written to', 30, true, false, 'used'],
  ['filled by an earlier recovery', 15, true, false, 'survived'],
  ['half filled by an earlier recovery', 15, true, true, 'used'],
  ['lost before the management cluster was', 15, false, false, 'empty'],
])('data that is %s', (_, minute, isUsed, wasUnfilled, verdict) => {
  expect(verdictOn({ dataSince: at(minute), isUsed }, { takenAt: at(10), savedAt: at(20), wasUnfilled })).toBe(verdict);
});

test.each([
  ['has another value from any tool', ['terraform'], { a: '2' }, true],
  ['has a further value', ['terraform'], { a: '1', c: '3' }, true],
  ['does not say who wrote it', [], { a: '2' }, true],
  ['a controller and a tool have written', ['kube-controller-manager', 'pulumi'], { a: '2' }, true],
  ['only a controller has written', ['kube-controller-manager'], { a: '2' }, false],
  ['only lacks a value', ['terraform'], { a: '1' }, false],
  ['is empty', [], undefined, false],
])('filling over an object that %s', (_, managers, data, loses) => {
  const metadata = { namespace: 'kube-system', name: 'settings' };
  const live = { metadata: { ...metadata, managedFields: managers.map((manager) => ({ manager })) }, data };
  expect(losesLiveData('configmaps', { metadata, data: { a: '1', b: '2' } }, live)).toBe(loses);
});
