import type { SnapshotStoreState } from '@/lib/fleet/status';
import { isSnapshot } from '@/lib/snapshots/journal';
import { standingOf } from '@/lib/snapshots/standing';
import type { Manager } from '../cluster/manager';
import { sleep } from '../process/timing';
import type { Snapshots } from './snapshots';

const KEY_RECHECK_MS = 5_000;

/** Tells the fleet, on every replica, how each path's snapshots stand and whether any can be taken. */
export function supplyStandings(manager: Manager, snapshots: Snapshots, onStoreChange: () => void): void {
  const { fleet } = manager;
  snapshots.records.cache.subscribe((next, previous) => {
    const journal = next?.content ?? previous?.content;
    if (!journal || !isSnapshot(journal)) return;
    const metadata = { name: journal.clusterPath };
    const { lastCompleteAt, trouble } = standingOf(snapshots.on(metadata.name));
    const known = fleet.snapshotStandings.get(metadata);
    if (lastCompleteAt === known?.lastCompleteAt && trouble === known?.trouble) return;
    if (lastCompleteAt ?? trouble) fleet.snapshotStandings.set({ metadata, lastCompleteAt, trouble });
    else fleet.snapshotStandings.delete(metadata);
  });

  let state: SnapshotStoreState = snapshots.isOn ? 'on' : 'off';
  fleet.snapshotStoreState = () => state;
  // It asks only until there is a key, which then stays.
  manager.run(async (signal) => {
    for (; snapshots.isOn && !signal.aborted; await sleep(KEY_RECHECK_MS, signal)) {
      const found = await snapshots.keyObstacle().then(
        (obstacle) => (obstacle ? 'keyless' : 'on'),
        () => undefined,
      );
      if (found && found !== state) {
        state = found;
        onStoreChange();
      }
      if (found === 'on') return;
    }
  });
}
