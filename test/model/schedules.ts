import { SNAPSHOT_FORMAT } from '@/lib/snapshots/journal';
import { Records } from '@/server/cluster/records';
import { at, onPlane, planned } from './calls';
import type { World } from './world';

/*
 * The operations on schedules of snapshots. Each ends its schedule again, so that no snapshot starts in the middle of
 * another operation. What a schedule took stays, and is at stake when it is next set.
 */

const DAY = 86_400;
const CLASS = '/classes/shared';

const snapshotsOf = async (world: World, { namespace, path }) =>
  (await world.as('admin').get(`/namespaces/${namespace}/snapshots`)).body.items.filter(
    ({ clusterPath, purpose }) => clusterPath === path && purpose === 'scheduled',
  );

/** Sets the schedule of a control plane or of the class, waits for what that sets going, and ends it. */
function schedule(world: World, path: string, planes, source: string) {
  const keep = world.pick([1, 1, 3]);
  const records = new Records(world.platform.kube, SNAPSHOT_FORMAT);
  const takenOf = async (plane) =>
    (await Promise.all((await snapshotsOf(world, plane)).map(({ id }) => records.read(id)))).filter((each) =>
      each?.scheduledFor.includes(source),
    );
  const isSettled = async (plane) => {
    const { className, ready } = (await world.as('admin').get(at(plane))).body;
    if (!ready || (source !== 'own' && className !== 'shared')) return true;
    const taken = await takenOf(plane);
    const isFresh = ({ history }) => Date.parse(history[0].at) > Date.now() - DAY * 1000;
    // A freeze keeps every snapshot from before it.
    const frozenAt = world.state.frozen.get(plane.path) ?? 0;
    const erasable = taken.filter(({ history }) => Date.parse(history[0].at) > frozenAt);
    return taken.some(isFresh) && taken.every(({ phase }) => phase === 'Succeeded') && erasable.length <= keep;
  };

  return planned(world, 'admin', 'PATCH', path, { snapshotSchedule: { every: DAY, keep } }, async () => {
    for (const plane of planes()) await world.until('the schedule to be met', () => isSettled(plane));
    await world.as('admin').call('PATCH', path, { snapshotSchedule: null });
    for (const plane of planes()) {
      const hasEnded = async () => (await world.as('admin').get(at(plane))).body.snapshotSchedules.length === 0;
      await world.until('the schedule to end', hasEnded);
      // A day passes, so that the next schedule takes another.
      for (const { id } of await takenOf(plane))
        await records.change(id, ({ history: [first, ...rest], ...journal }) => ({
          ...journal,
          history: [{ ...first, at: new Date(Date.parse(first.at) - DAY * 1000).toISOString() }, ...rest],
        }));
    }
  });
}

/** Each with its weight. */
export const SCHEDULES = {
  'schedule snapshots': [2, onPlane((world, plane) => schedule(world, at(plane), () => [plane], 'own'))],
  'require snapshots in the class': [
    1,
    (world: World) => schedule(world, CLASS, () => world.state.planes, 'class/shared'),
  ],
};
