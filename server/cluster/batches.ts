import { messageOf } from '@/lib/errors';
import { isKubeError, isOutage } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { log } from '../process/log';
import { mapAtOnce } from '../process/timing';

const WRITES_AT_ONCE = 8;

/** Gathers changes to records, so that many share one write. Each record has one write under way at a time. */
export class Batches<Item> {
  private readonly waiting = new Map<string, { items: Item[] }>();
  private readonly turns = new KeyedLimit(1);

  constructor(
    private readonly join: (earlier: Item[], later: Item[]) => Item[],
    private readonly write: (id: string, items: Item[]) => Promise<unknown>,
  ) {}

  add(id: string, item: Item): void {
    const batch = this.waiting.get(id) ?? { items: [] };
    batch.items = this.join(batch.items, [item]);
    this.waiting.set(id, batch);
  }

  /** Writes what has been added for a record. It never rejects: after an outage the batch waits for the next flush. */
  flush(id: string): Promise<void> {
    const batch = this.waiting.get(id);
    return this.turns.run(id, async () => {
      if (!batch || this.waiting.get(id) !== batch) return;
      this.waiting.delete(id);
      await this.write(id, batch.items).catch((error: unknown) => {
        log.warn('cannot store changes to a record', { record: id, cause: messageOf(error) });
        if (!isOutage(error) && !isKubeError(error, 409)) return;
        const next = this.waiting.get(id) ?? { items: [] };
        next.items = this.join(batch.items, next.items);
        this.waiting.set(id, next);
      });
    });
  }

  /** With a limit, only that many records are written, those that have waited longest. */
  async flushAll(limit?: number): Promise<void> {
    await mapAtOnce(WRITES_AT_ONCE, [...this.waiting.keys()].slice(0, limit), (id) => this.flush(id));
  }
}
