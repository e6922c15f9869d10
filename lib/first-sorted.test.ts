import fc from 'fast-check';
import { expect, test } from 'vitest';
import { firstSorted } from './first-sorted';

test('it gives what sorting everything would, ties included', () => {
  const byRank = (a, b) => a.rank - b.rank;
  const count = fc.oneof(fc.nat(8), fc.constant(Infinity));
  fc.assert(
    fc.property(fc.array(fc.nat(9), { size: 'medium' }), count, (ranks, wanted) => {
      const items = ranks.map((rank, index) => ({ rank, index }));
      expect(firstSorted(items, wanted, byRank)).toEqual(items.toSorted(byRank).slice(0, wanted));
    }),
  );
});
