import { MANAGED_BY, type KubeObject } from '@/lib/kube/object';
import type { ResourceQuota } from '@/lib/kube/quota';
import { CONFIG_MAPS, NAMESPACES, ROLE_BINDINGS, typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import { readRecord, recordsOf } from '@/lib/state';
import type { MemberSubject, TenantRow } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import { FOUNDER_FORMAT, founderId, type Founder } from '@/lib/tenants/founder';
import { PARENT_ANNOTATION, RESERVED_AT_ANNOTATION } from '@/lib/tenants/kinds';
import { hasOwner } from '@/lib/tenants/members';
import { figuresOf, type UsedIn } from '@/lib/tenants/quota';
import { tenantRows } from '@/lib/tenants/rows';
import { memberBinding } from '@/lib/tenants/subjects';
import { awaitsNamespace, settled, Tree, type Entry, type Former } from '@/lib/tenants/tree';
import { Actor, type Actors } from '../cluster/actor';
import type { ReadContext } from '../cluster/cluster';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RbacWatch } from '../cluster/rbac-watch';
import { Records } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { QUOTA_WAIT_MS, reconcileTenants } from './reconciler';
import { TreeWriter } from './tree-writer';
import { TenantWatch } from './watch';

/** The tenant tree, and what only the service identity may do to a tenant. */
export class Tenants {
  readonly writer: TreeWriter;
  readonly watch: TenantWatch;
  /** Who has used self-service, by `founderId`. */
  readonly founders: Records<Founder>;
  private readonly service: KubeClient;

  constructor(manager: Manager, rbac: RbacWatch, notices: NoticeHub, actors: Actors) {
    const service = (this.service = manager.service);
    const watch = (this.watch = new TenantWatch(manager, rbac, manager.config));
    this.writer = new TreeWriter(service, watch.forest.stored);
    this.founders = new Records(service, FOUNDER_FORMAT);
    manager.lead((term) => reconcileTenants(service, watch, term));
    const actor = actors.system('tidying the record of tenants');
    manager.lead((term) => sweepTenants(this, actor, term));
    manager.sweep(async () => watch.refusal() ?? this.writer.settle());

    const shown = new Set<string>();
    watch.changes.add((namespace) => {
      const wasShown = shown.delete(namespace);
      if (watch.forest.has(namespace)) shown.add(namespace);
      if (wasShown || shown.has(namespace)) notices.publish({ topic: 'tenant', namespace });
      // Its own members have gone by the time that its deletion ends.
      const { parent } = watch.forest.tree.formerOf(namespace) ?? {};
      if (parent) notices.publish({ topic: 'tenant', namespace: parent });
    }, manager.signal);
    manager.fleet.quotas.subscribe((next, previous) => {
      // The preview of a create says when there is no room.
      const isFull = (quota?: ResourceQuota): boolean =>
        (figuresOf(quota).used ?? 0) >= (figuresOf(quota).enforced ?? Infinity);
      if (isFull(next) !== isFull(previous))
        notices.publish({ topic: 'control-plane', namespace: (next ?? previous)?.metadata.namespace });
    });
  }

  /** With `current`, for a change: refused unless every watch that it rests on is live. */
  forest({ current = false } = {}): Forest {
    const { forest } = this.watch;
    const refusal = current ? this.watch.refusal() : forest.stored.refusal;
    if (refusal) throw refusal;
    return forest;
  }

  async controlPlanesIn(namespace: string): Promise<number> {
    return (await this.service.list(CONTROL_PLANES, { namespace, metadataOnly: true })).items.length;
  }

  /** Counts afresh in these namespaces. Any other counts as empty. */
  async usedIn(...namespaces: (string | undefined)[]): Promise<UsedIn> {
    const counts = await Promise.all(namespaces.map((each) => (each ? this.controlPlanesIn(each) : 0)));
    return (namespace) => counts[namespaces.indexOf(namespace)] ?? 0;
  }

  /** Resolves to its UID, or to undefined if the name is taken. */
  async createNamespace({ name, parent = '', busySince = '' }: Entry): Promise<string | undefined> {
    const namespace = tenantNamespace(name, { [PARENT_ANNOTATION]: parent, [RESERVED_AT_ANNOTATION]: busySince });
    return (await this.service.create(NAMESPACES, namespace).catch(ignoring(409)))?.metadata.uid;
  }

  /** What Kubernetes says that a namespace's deletion is waiting for. */
  async obstaclesTo(name: string): Promise<string[]> {
    type Namespace = KubeObject & { status?: { conditions?: { status: string; message: string }[] } };
    const namespace: Namespace | undefined = await this.service.get(NAMESPACES, { name });
    return (namespace?.status?.conditions ?? []).flatMap(({ status, message }) => (status === 'True' ? message : []));
  }

  /** Before an organisation goes, so that its founder cannot shed its list of classes by founding another. */
  async passClassesToFounder({ name, parent, allowedClasses }: Entry): Promise<void> {
    const reservedAt = this.watch.forest.namespaces.get({ name })?.metadata.annotations?.[RESERVED_AT_ANNOTATION];
    if (parent || !reservedAt) return;
    const { items } = await this.service.list(CONFIG_MAPS, recordsOf(FOUNDER_FORMAT));
    for (const founder of items.map((each) => readRecord(FOUNDER_FORMAT, each)))
      if (founder?.organisation === name && founder.reservedAt === reservedAt)
        await this.founders.change(founderId(founder.user), (own) =>
          own?.reservedAt === reservedAt ? { ...own, allowedClasses: allowedClasses?.join() } : undefined,
        );
  }

  deleteNamespace({ name, uid }: Entry): Promise<void> {
    return this.service.delete(NAMESPACES, { name, uid });
  }

  async hasOwner(namespace: string): Promise<boolean> {
    return hasOwner((await this.service.list(ROLE_BINDINGS, { namespace })).items);
  }

  async addFirstOwner(namespace: string, subject: MemberSubject, writer = this.writer): Promise<void> {
    await this.addOwner(namespace, subject).catch(ignoring(409));
    await writer.change([namespace], (tree) => {
      const entry = tree.get(namespace);
      return entry?.owner ? tree.with({ ...entry, owner: undefined }) : tree;
    });
  }

  addOwner(namespace: string, subject: MemberSubject): Promise<unknown> {
    return this.service.create(ROLE_BINDINGS, memberBinding(namespace, subject, 'owner'));
  }
}

export function tenantNamespace(name: string, annotations?: Record<string, string>): KubeObject {
  return { ...typeMeta(NAMESPACES), metadata: { name, labels: { ...MANAGED_BY }, annotations } };
}

/** The actor's part of the tree, parents first. It is empty while the record cannot be read, so other pages go on. */
export function visibleTenants({ services, fleet, visibility }: ReadContext): TenantRow[] {
  return tenantRows(services.tenants.watch.forest, fleet, visibility);
}

const BUSY_RECHECK_MS = 1_000;
const ORGANISATION_RECHECK_MS = 30_000;
const GONE_RECHECK_MS = 3_600_000;
/** By then the request has made the first owner's binding, unless it was cut short. */
const OWNER_DUE_MS = QUOTA_WAIT_MS + 5_000;

/** A key that no namespace has. */
const MIGRATION = '*';

/** Notes which tenants' namespaces have gone, and finishes or undoes what a crash left of a create or a delete. */
function sweepTenants(tenants: Tenants, system: Actor, signal: AbortSignal): void {
  const { watch } = tenants;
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
