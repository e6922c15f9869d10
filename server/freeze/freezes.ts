import { FREEZE_FORMAT, frozenPathOf, type Freeze } from '@/lib/schemas/freeze';
import { readRecord } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { Records } from '../cluster/records';
import { ignoring } from '../kube/errors';

/** Writes the records of freezes. Their cache is the fleet's, since the guards read it. */
export class Freezes {
  private readonly records: Records<Freeze>;

  constructor(private readonly manager: Manager) {
    this.records = new Records(manager.service, FREEZE_FORMAT, manager.fleet.freezeRecords);
    manager.sweep(() => this.sweep());
  }

  /** On a path that is frozen already, it changes the reason and keeps the time, by which snapshots are kept. */
  async set(path: string, reason: string, by: string): Promise<void> {
    await this.records.change(path, (earlier) => ({ reason, by, at: earlier ? earlier.at : new Date().toISOString() }));
  }

  /** It removes an unreadable record too, which is the way on from one. */
  lift(path: string): Promise<void> {
    return this.records.remove(path);
  }

  /** Only a deletion that the webhook did not see can destroy a frozen path. */
  private async sweep(): Promise<void> {
    const { fleet, watches } = this.manager;
    if (!watches.guardsAreCurrent) return;
    for (const record of [...fleet.freezeRecords.values()])
      if (fleet.claims.of(frozenPathOf(record))?.destroyed && readRecord(FREEZE_FORMAT, record))
        await this.records.remove(record).catch(ignoring(409));
  }
}
