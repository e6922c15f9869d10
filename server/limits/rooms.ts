import { EMPTY_ROOM, ROOM_FORMAT, type Room } from '@/lib/limits/room';
import { unreadableRecord } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { RecordStore } from '../cluster/record-store';

/** By then every replica has the measurement that a record's writes went into. */
const KEEP_MS = 10 * 60_000;

/** The records in which replicas tell each other what they have let into a control plane. Each id is a cluster path. */
export class Rooms extends RecordStore<Room> {
  constructor(manager: Manager, measuredAt: (path: string) => number | undefined) {
    super(manager, ROOM_FORMAT, { feature: "Sharing a class's limits between replicas" });
    this.sweep((records) =>
      records.filter((record) => {
        const path = this.idOf(record);
        const { writes, rates } = record.content;
        const isOld = [...writes, ...rates].every(({ at }) => Date.now() - at > KEEP_MS);
        const isMeasured = writes.every(({ at }) => at < (measuredAt(path) ?? 0));
        return isOld && (isMeasured || manager.fleet.usersOfPath(path).length === 0);
      }),
    );
  }

  /** From the cache. It throws for a record that cannot be read. */
  at(path: string): Room {
    const record = this.cached(path);
    if (record && !record.content) throw unreadableRecord(record.metadata, ROOM_FORMAT);
    return record?.content ?? EMPTY_ROOM;
  }
}
