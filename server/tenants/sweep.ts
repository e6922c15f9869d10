import { NAMESPACES } from '@/lib/kube/resources';
import type { Entry } from '@/lib/tenants/ledger';
import type { KubeClient } from '../kube/client';
import { WorkQueue } from '../kube/queue';
import type { LedgerStore } from './ledger';
import type { TenantWatch } from './watch';

/** Longer than any create or delete takes, so one that is older was cut short. */
const BUSY_LIMIT_MS = 90_000;
const RETRY_MS = 2_000;

/** Drops tenants whose namespace has gone, and undoes what a crash left of a create or a delete. */
export function sweepTenants(client: KubeClient, watch: TenantWatch, ledger: LedgerStore, signal: AbortSignal): void {
  const { forest } = watch;
  const timeLeft = ({ busySince = '' }: Entry): number => Date.parse(busySince) + BUSY_LIMIT_MS - Date.now();

  async function reconcile(name: string): Promise<number | void> {
    if (watch.refusal()) return RETRY_MS;
    const known = forest.tree.get(name);
    if (!known || (forest.isLiving(known) && !known.busySince)) return;
    if (timeLeft(known) > 0) return timeLeft(known);
    await ledger.change(async (tree) => {
      const entry = tree.get(name);
      if (!entry || timeLeft(entry) > 0) return tree;
      if ((await client.get(NAMESPACES, { name }))?.metadata.uid !== entry.uid) return tree.without(name);
      return entry.busySince ? tree.with({ ...entry, busySince: undefined }) : tree;
    });
  }

  const queue = new WorkQueue('tidying the record of tenants', reconcile, { signal, concurrency: 1 });
  watch.changes.add((name) => forest.tree.get(name) && queue.add(name), signal);
  for (const { name } of forest.tree.entries) queue.add(name);
}
