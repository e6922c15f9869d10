import { NAMESPACES } from '@/lib/kube/resources';
import type { MemberSubject } from '@/lib/tenants/api';
import { awaitsNamespace, type Former } from '@/lib/tenants/entry';
import { settled } from '@/lib/tenants/settle';
import { Tree } from '@/lib/tenants/tree';
import { Actor } from '../cluster/actor';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { TreeWriter } from './tree-writer';
import { QUOTA_WAIT_MS } from './reconciler';
import { TenantWatch } from './watch';

const BUSY_RECHECK_MS = 1_000;
const ORGANISATION_RECHECK_MS = 30_000;
const GONE_RECHECK_MS = 3_600_000;
/** By then the request has made the first owner's binding, unless it was cut short. */
const OWNER_DUE_MS = QUOTA_WAIT_MS + 5_000;

/** A key that no namespace has. */
const MIGRATION = '*';

interface Keeper {
  writer: TreeWriter;
  addFirstOwner(namespace: string, subject: MemberSubject): Promise<void>;
}

/** Notes which tenants' namespaces have gone, and finishes or undoes what a crash left of a create or a delete. */
export function sweepTenants(tenants: Keeper, watch: TenantWatch, system: Actor, signal: AbortSignal): void {
  const { forest } = watch;
  const { stored } = forest;

  async function settle(name: string): Promise<void> {
    const { before, tree } = await tenants.writer.change([name], async (present) => {
      const entry = present.get(name);
      const namespace = (await system.client.get(NAMESPACES, { name }))?.metadata;
      const next = entry && settled(entry, namespace, Date.now());
      if (!entry || next === entry) return present;
      if (next) return present.with(next);
      return namespace?.uid === entry.uid ? present.retiring(name, entry.uid) : present.without(name);
    });
    if (before.get(name)?.uid === '' && tree.get(name)?.uid)
      system.record({ namespace: name, action: `finished creating ${name}, which had been cut short` });
  }

  async function forgetFormer(name: string): Promise<void> {
    const former = forest.tree.formerOf(name);
    if (!former || forest.isLiving(former) || !(await tenants.writer.isUnlinked(former))) return;
    const isOther = ({ uid }: Former): boolean => uid !== former.uid;
    await tenants.writer.change([name], (tree) => new Tree(tree.entries, tree.former.filter(isOther)));
  }

  async function reconcile(name: string): Promise<number | void> {
    if (watch.refusal()) return BUSY_RECHECK_MS;
    if (name === MIGRATION) return tenants.writer.migrate();
    const entry = forest.tree.get(name);
    if (!entry) return forgetFormer(name);
    // An Organisation may take minutes to make all its namespaces, and resumes by itself after a crash.
    if (awaitsNamespace(entry) && forest.organisations.get({ name: forest.tree.organisationOf(name) }))
      return ORGANISATION_RECHECK_MS;
    const namespace = forest.namespaces.get({ name })?.metadata;
    const age = Date.now() - Date.parse(namespace?.creationTimestamp ?? '');
    const owner = forest.isLiving(entry) && entry.owner;
    if (settled(entry, namespace, Date.now()) !== entry) await settle(name);
    else if (owner && age > OWNER_DUE_MS) await tenants.addFirstOwner(name, owner);
    if (entry.busySince || owner) return BUSY_RECHECK_MS;
    if (entry.goneSince) return GONE_RECHECK_MS;
  }

  const queue = new WorkQueue('tidying the record of tenants', reconcile, { signal, concurrency: 1 });
  watch.changes.add((name) => stored.recordsNaming(name).length > 0 && queue.add(name), signal);
  observe(stored.records, signal, () => stored.unmigrated && queue.add(MIGRATION));
  for (const { name } of [...stored.entries, ...stored.former]) queue.add(name);
}
