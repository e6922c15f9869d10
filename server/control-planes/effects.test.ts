import { expect, test, vi } from 'vitest';
import { SCHEDULE_ANNOTATIONS } from '@/lib/schemas/lifetime';
import { fleetOf, plane } from '@/test/support/fleet';
import { effectsOfEdit } from './effects';

const keeping = (keep) => {
  const annotations = keep && { [SCHEDULE_ANNOTATIONS.every]: '1d', [SCHEDULE_ANNOTATIONS.keep]: String(keep) };
  return plane('team/dev', { metadata: { annotations } });
};
const snapshots = [1, 2, 3].map((day) => ({
  id: `day-${day}`,
  kind: 'snapshot',
  purpose: 'scheduled',
  phase: 'Succeeded',
  history: [{ at: `2020-01-0${day}T00:00:00Z` }],
}));

test.each([
  [undefined, undefined, []],
  [2, 2, []],
  [2, 3, []],
  [2, undefined, []],
  [2, 1, ['day-2']],
  // A new schedule takes a snapshot at once, which is then the one that it keeps.
  [undefined, 1, ['day-3', 'day-2', 'day-1']],
])('keeping %s and then %s erases %j, and reads the snapshots only to keep fewer', (before, after, erased) => {
  const on = vi.fn(() => snapshots);
  const opened = { fleet: fleetOf({ planes: [keeping(before)] }), services: { snapshots: { on } } };
  expect(effectsOfEdit(opened, keeping(before), keeping(after)).map(({ name }) => name)).toEqual(erased);
  expect(on).toHaveBeenCalledTimes(erased.length > 0 ? 1 : 0);
});
