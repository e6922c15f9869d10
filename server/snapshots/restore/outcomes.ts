import type { Verdict } from '@/lib/snapshots/differences';
import { describeItem } from '@/lib/snapshots/item';
import type { RestoreJournal } from '@/lib/snapshots/journal';
import { addChange, addLeftOut, addSkipped, type Item } from '@/lib/snapshots/report';

type Action = 'create' | 'change' | 'unchanged';

/** Fills in a restore's report, and names each object once however often the restore comes back to it. */
export class Outcomes {
  private readonly actions = new Map<string, Action | 'missing'>();
  private readonly said = new Set<string>();

  constructor(private readonly journal: RestoreJournal) {}

  /** Call before a create. If that is finished only at a later try, it still counts as one. */
  noteMissing(item: Item): void {
    const key = describeItem(item);
    if (this.actions.get(key) === 'unchanged') this.journal.counts.unchanged--;
    if ((this.actions.get(key) ?? 'unchanged') === 'unchanged') this.actions.set(key, 'missing');
  }

  count(item: Item, action: Action): void {
    const key = describeItem(item);
    const before = this.actions.get(key);
    if (before === 'create' || before === 'change' || before === action) return;
    if (before === 'unchanged') this.journal.counts.unchanged--;
    const now = before === 'missing' ? 'create' : action;
    this.actions.set(key, now);
    addChange(this.journal, item, now);
  }

  remark(item: Item, reason: string): void {
    if (this.isNews(`${describeItem(item)} ${reason}`)) addLeftOut(this.journal, item, reason);
  }

  skip(item: Item, reason: string): void {
    if (this.isNews(describeItem(item))) addSkipped(this.journal, item, reason);
  }

  record(item: Item, { difference, remark }: Verdict): void {
    if (remark) this.remark(item, remark);
    if (difference && this.isNews(describeItem(item))) addSkipped(this.journal, item, difference, { differs: true });
  }

  private isNews(key: string): boolean {
    return this.said.size < this.said.add(key).size;
  }
}
