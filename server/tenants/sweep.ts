import { NAMESPACES } from '@/lib/kube/resources';
import type { MemberSubject } from '@/lib/tenants/api';
import { settled } from '@/lib/tenants/settle';
import { Actor } from '../cluster/actor';
import { WorkQueue } from '../kube/queue';
import { LedgerStore } from './ledger';
import { QUOTA_WAIT_MS } from './reconciler';
import { TenantWatch } from './watch';

const BUSY_RECHECK_MS = 1_000;
const GONE_RECHECK_MS = 3_600_000;
/** By then the request has made the first owner's binding, unless it was cut short. */
const OWNER_DUE_MS = QUOTA_WAIT_MS + 5_000;

interface Keeper {
  ledger: LedgerStore;
  addFirstOwner(namespace: string, subject: MemberSubject): Promise<void>;
}

/** Notes which tenants' namespaces have gone, and finishes or undoes what a crash left of a create or a delete. */
export function sweepTenants(tenants: Keeper, watch: TenantWatch, system: Actor, signal: AbortSignal): void {
  const { forest } = watch;

  async function settle(name: string): Promise<void> {
    const { before, tree } = await tenants.ledger.change(async (stored) => {
      const entry = stored.get(name);
      const namespace = (await system.client.get(NAMESPACES, { name }))?.metadata;
      const next = entry && settled(entry, namespace, Date.now());
      if (!entry || next === entry) return stored;
      if (next) return stored.with(next);
      return namespace?.uid === entry.uid
        ? stored.retiring(name, entry.uid, (each) => forest.isLiving(each))
        : stored.without(name);
    });
    if (before.get(name)?.uid === '' && tree.get(name)?.uid)
      system.record({ namespace: name, action: `finished creating ${name}, which had been cut short` });
  }

  async function reconcile(name: string): Promise<number | void> {
    if (watch.refusal()) return BUSY_RECHECK_MS;
    const entry = forest.tree.get(name);
    if (!entry) return;
    const namespace = forest.namespaces.get({ name })?.metadata;
    const age = Date.now() - Date.parse(namespace?.creationTimestamp ?? '');
    const owner = forest.isLiving(entry) && entry.owner;
    if (settled(entry, namespace, Date.now()) !== entry) await settle(name);
    else if (owner && age > OWNER_DUE_MS) await tenants.addFirstOwner(name, owner);
    if (entry.busySince || owner) return BUSY_RECHECK_MS;
    if (entry.goneSince) return GONE_RECHECK_MS;
  }

  const queue = new WorkQueue('tidying the record of tenants', reconcile, { signal, concurrency: 1 });
  watch.changes.add((name) => forest.tree.get(name) && queue.add(name), signal);
  for (const { name } of forest.tree.entries) queue.add(name);
}
