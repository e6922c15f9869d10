import { MANAGED_BY, type KubeObject } from '@/lib/kube/object';
import { NAMESPACES, ROLE_BINDINGS, typeMeta } from '@/lib/kube/resources';
import { CONTROL_PLANES } from '@/lib/schemas/kinds';
import type { MemberSubject, TenantRow } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import { unreadableLedger, type Entry } from '@/lib/tenants/ledger';
import { hasOwner, memberBinding } from '@/lib/tenants/members';
import { tenantRows } from '@/lib/tenants/rows';
import type { OpenedList } from '../cluster/cluster';
import type { Manager } from '../cluster/manager';
import { NoticeHub } from '../cluster/notices';
import { RbacWatch } from '../cluster/rbac-watch';
import type { KubeClient } from '../kube/client';
import { ignoring } from '../kube/errors';
import { LedgerStore } from './ledger';
import { reconcileTenants } from './reconciler';
import { sweepTenants } from './sweep';
import { TenantWatch } from './watch';

/** The tenant tree, and what only the service identity may do to a tenant. */
export class Tenants {
  readonly ledger: LedgerStore;
  private readonly watch: TenantWatch;
  private readonly service: KubeClient;

  constructor(manager: Manager) {
    const service = (this.service = manager.service);
    const watch = (this.watch = new TenantWatch(manager, manager.use(RbacWatch), manager.config));
    this.ledger = new LedgerStore(service);
    manager.fleet.ancestorsOf = (namespace) => watch.forest.lineOf(namespace).slice(1);
    manager.lead((term) => reconcileTenants(service, watch, term));
    manager.lead((term) => sweepTenants(service, watch, this.ledger, term));

    const notices = manager.use(NoticeHub);
    const shown = new Set<string>();
    watch.changes.add((namespace) => {
      const wasShown = shown.delete(namespace);
      if (watch.forest.has(namespace)) shown.add(namespace);
      if (wasShown || shown.has(namespace)) notices.publish({ topic: 'tenant', namespace });
    }, manager.signal);
  }

  /** With `current`, for a change: refused unless every watch that it rests on is live. */
  forest({ current = false } = {}): Forest {
    const { forest } = this.watch;
    const refusal = current ? this.watch.refusal() : !forest.ledger && unreadableLedger();
    if (refusal) throw refusal;
    return forest;
  }

  async controlPlanesIn(namespace: string | undefined): Promise<number> {
    if (!namespace) return 0;
    return (await this.service.list(CONTROL_PLANES, { namespace, metadataOnly: true })).items.length;
  }

  /** Resolves to its UID, or to undefined if the name is taken. */
  async createNamespace(name: string): Promise<string | undefined> {
    return (await this.service.create(NAMESPACES, tenantNamespace(name)).catch(ignoring(409)))?.metadata.uid;
  }

  deleteNamespace({ name, uid }: Entry): Promise<void> {
    return this.service.delete(NAMESPACES, { name, uid });
  }

  async hasOwner(namespace: string): Promise<boolean> {
    return hasOwner((await this.service.list(ROLE_BINDINGS, { namespace })).items);
  }

  addOwner(namespace: string, subject: MemberSubject): Promise<unknown> {
    return this.service.create(ROLE_BINDINGS, memberBinding(namespace, subject, 'owner'));
  }
}

export function tenantNamespace(name: string): KubeObject {
  return { ...typeMeta(NAMESPACES), metadata: { name, labels: { ...MANAGED_BY } } };
}

/** The actor's part of the tree, parents first. */
export function visibleTenants({ use, fleet, visibility }: OpenedList): TenantRow[] {
  return tenantRows(use(Tenants).forest(), fleet, visibility);
}
