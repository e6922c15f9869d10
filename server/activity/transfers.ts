import { z } from 'zod';
import { jsonFormat } from '@/lib/state';
import type { Manager } from '../cluster/manager';
import { RecordStore, type Readable } from '../cluster/record-store';
import { sha256 } from '../process/hash';

const MOVES_PER_RECORD = 2_000;

const moveSchema = z.object({ from: z.string(), to: z.string() });
/** From the UID that a namespace had to the one that it has. */
export type Move = z.infer<typeof moveSchema>;

const transferSchema = z.object({
  /** Whose history is to be copied, and up to when. The default is when the record was created in this cluster. */
  installation: z.string().optional(),
  until: z.string().optional(),
  moves: z.array(moveSchema).optional(),
});
export type Transfer = z.infer<typeof transferSchema>;

const TRANSFER_FORMAT = jsonFormat({ record: 'activity-transfer', version: '1' }, 'transfer', transferSchema);

/** The history that the leader has yet to copy from another installation, or to give to a namespace with a new UID. */
export class ActivityTransfers {
  readonly records: RecordStore<Transfer>;

  constructor(manager: Manager) {
    this.records = new RecordStore(manager, TRANSFER_FORMAT, { feature: 'Giving restored tenants their activity' });
  }

  /**
   * An installation also names itself, which asks for nothing. A cluster that is filled from a backup of this one has
   * another id, so it finds that record and copies the history.
   */
  async copyFrom(installation: string, until?: string): Promise<void> {
    await this.records.ensure(installation, async () => ({ installation, until }));
  }

  async move(all: Move[]): Promise<void> {
    const needed = all.filter(({ from, to }) => from !== to);
    for (let at = 0; at < needed.length; at += MOVES_PER_RECORD) {
      const moves = needed.slice(at, at + MOVES_PER_RECORD);
      await this.records.ensure(sha256(JSON.stringify(moves)).slice(0, 20), async () => ({ moves }));
    }
  }

  copies(ownInstallation: string): Readable<Transfer>[] {
    return this.records
      .readable()
      .filter(({ content }) => (content.installation ?? ownInstallation) !== ownInstallation);
  }

  /** The oldest first, since a namespace can be restored twice. */
  withMoves(): Readable<Transfer>[] {
    return this.records
      .readable()
      .filter(({ content }) => content.moves)
      .sort((a, b) => Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion));
  }

  moves(): Move[] {
    return this.withMoves().flatMap(({ content }) => content.moves ?? []);
  }
}
