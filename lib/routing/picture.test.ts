import { expect, it } from 'vitest';
import { pictureOf } from './picture';

const way = (via, entry, backend, ok, broken = 0) => ({
  via,
  entry,
  backend,
  total: ok + broken,
  counts: { ok, broken, unknown: 0 },
});

it('draws a shared gateway and backend once, and gives a line the worst verdict that travels it', () => {
  const picture = pictureOf([
    way('Gateway', 'edge/a', 'kplane/api', 2, 1),
    way('Gateway', 'edge/a', 'kplane/api', 4),
    way('Ingress', 'edge/a', 'kplane/api', 1),
    way('Direct', '', '', 5),
    way('Unrouted', '', '', 0, 2),
  ]);
  expect(picture.entries.map(({ total }) => total)).toEqual([7, 1, 5, 2]);
  expect(picture.backends.map(({ total }) => total)).toEqual([8, 5, 2]);
  expect(picture.toEntries.map(Object.values).join(' ')).toBe('0,0,broken 1,0,ok 2,1,ok 3,2,ok 4,3,broken');
  expect(picture.toBackends.map(Object.values).join(' ')).toBe('0,0,broken 1,0,ok 2,1,ok 3,2,broken');
});
