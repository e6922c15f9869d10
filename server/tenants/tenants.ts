import type { Fleet } from '@/lib/fleet/fleet';
import type { Permission } from '@/lib/rbac/permissions';
import type { TenantRow } from '@/lib/tenants/api';
import type { Forest } from '@/lib/tenants/forest';
import { unreadableLedger } from '@/lib/tenants/ledger';
import { matcherFor } from '@/lib/tenants/outline';
import { tenantRows } from '@/lib/tenants/rows';
import type { Caller } from '../cluster/actor';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { LedgerStore } from './ledger';
import type { TenantWatch } from './watch';

/** What requests read of tenants. As with the Cache, every way in demands a user. */
export class Tenants {
  constructor(
    private readonly watch: TenantWatch,
    private readonly source: FleetWatch,
    private readonly ledger: LedgerStore,
  ) {}

  /** The user's part of the tree, parents first. `q` keeps those whose name has each of its words. */
  async list(caller: Caller, { q = '' }: { q?: string } = {}): Promise<TenantRow[]> {
    const visibility = await caller.visibility();
    return tenantRows(this.forest(), this.source.fleet, visibility).filter(matcherFor(q));
  }

  /** Everything. Reply only with what the permission covers. */
  async open(caller: Caller, wanted: Permission): Promise<{ forest: Forest; fleet: Fleet }> {
    await caller.require(wanted);
    return { forest: this.forest(), fleet: this.source.fleet };
  }

  /** For a change that the service identity will make on the user's behalf. */
  async openForChange(caller: Caller, wanted: Permission): Promise<{ forest: Forest; ledger: LedgerStore }> {
    await caller.require(wanted, { now: true });
    const refusal = this.watch.refusal();
    if (refusal) throw refusal;
    return { forest: this.watch.forest, ledger: this.ledger };
  }

  private forest(): Forest {
    const { forest } = this.watch;
    this.source.watches.requireStarted();
    if (!forest.ledger) throw unreadableLedger();
    return forest;
  }
}
