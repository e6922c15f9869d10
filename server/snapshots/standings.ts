import { isSnapshot } from '@/lib/snapshots/journal';
import { standingOf } from '@/lib/snapshots/standing';
import type { Manager } from '../cluster/manager';
import type { Snapshots } from './snapshots';

/** Tells the fleet, on every replica, how each path's snapshots stand and whether any can be taken. */
export function supplyStandings(manager: Manager, snapshots: Snapshots): void {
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

  fleet.snapshotStoreState = () => (snapshots.isOn ? 'on' : 'off');
}
