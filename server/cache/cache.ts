import type { FleetResponse, NamespaceList } from '@/lib/api/responses';
import type { ClassView } from '@/lib/classes/api';
import type { SharedUrls } from '@/lib/endpoints/managed';
import { WritableFleet, type Fleet } from '@/lib/fleet/fleet';
import { isEmpty, type FleetQuery, type Visibility } from '@/lib/fleet/query';
import { FleetTable } from '@/lib/fleet/table';
import { addHealth, noHealth } from '@/lib/fleet/tally';
import { NAME_LABEL } from '@/lib/kplane';
import { compareText } from '@/lib/kube/object';
import { permission, type Permission } from '@/lib/rbac/permissions';
import type { Scope } from '@/lib/schemas/crd';
import { CLASSES } from '@/lib/schemas/kinds';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import { STATE_NAMESPACE } from '@/lib/state';
import type { Caller } from '../cluster/actor';
import type { FleetWatch } from '../cluster/fleet-watch';
import type { MigrationWatch } from '../cluster/migration-watch';
import type { Watches } from '../cluster/watches';

const NAMESPACES_OFFERED = 50;

/** What requests read. It was filled with the service identity, so every way in demands a user and reviews them. */
export class Cache {
  private readonly table: FleetTable;

  constructor(private readonly source: FleetWatch) {
    this.table = new FleetTable(source.fleet);
  }

  get watches(): Watches {
    return this.source.watches;
  }

  get scope(): Scope | undefined {
    return this.source.scope;
  }

  get migrations(): MigrationWatch {
    return this.source.migrations;
  }

  get sharedUrls(): SharedUrls {
    return this.source.settings.urls;
  }

  get hasGatewayApi(): boolean {
    return this.source.hasGatewayApi;
  }

  /** For metrics, which name nobody. */
  countByStatus(): Record<string, number> {
    return [...this.source.fleet.tally.byClass.values()].reduce(addHealth, noHealth());
  }

  /** The whole fleet, for the guards to consult. Reply only with what the permission covers. */
  async open(caller: Caller, wanted: Permission, options?: { now?: boolean }): Promise<Fleet> {
    await caller.require(wanted, options);
    return this.fleet();
  }

  /** The whole fleet, and where the user may list control planes. Reply only with what lies there. */
  async openFiltered(caller: Caller, named?: string): Promise<{ fleet: Fleet; visibility: Visibility }> {
    return { visibility: await caller.visibility('list', named), fleet: this.fleet() };
  }

  /** A fleet with the real naming and classes and nothing else, in which nothing can collide. */
  async openBlank(caller: Caller): Promise<Fleet> {
    const { profile, prefix } = this.source.fleet.naming;
    const blank = new WritableFleet(profile);
    blank.setPrefix(prefix);
    blank.classes.replace(await this.visibleClasses(caller));
    return blank;
  }

  async page(caller: Caller, query: FleetQuery): Promise<FleetResponse> {
    const visibility = await caller.visibilityWith(query.namespace);
    this.watches.requireStarted();
    return { ...this.table.query(query, visibility), stale: this.watches.isStale, forbidden: isEmpty(visibility) };
  }

  /** The first few namespaces that match, among those where the user has a verb on control planes. */
  async namespaces(caller: Caller, verb: string, search = ''): Promise<NamespaceList> {
    const visibility = await caller.visibility(verb);
    const tenantNamespaces = (): string[] =>
      [...this.fleet().namespaces.values()]
        .filter(({ metadata }) => !metadata.deletionTimestamp && !metadata.labels?.[NAME_LABEL])
        .map(({ metadata }) => metadata.name)
        .filter((name) => !name.startsWith('kube-') && name !== STATE_NAMESPACE);
    const matching = (visibility === 'all' ? tenantNamespaces() : [...visibility])
      .filter((name) => name.includes(search.trim().toLowerCase()))
      .sort();
    return { items: matching.slice(0, NAMESPACES_OFFERED), total: matching.length };
  }

  async classes(caller: Caller): Promise<ClassView[]> {
    return (await this.visibleClasses(caller))
      .map(({ metadata, spec }) => ({
        name: metadata.name,
        deletionPolicy: spec.deletionPolicy ?? 'Retain',
        hostnameTemplate: spec.gateway?.hostnameTemplate,
      }))
      .sort((a, b) => compareText(a.name, b.name));
  }

  /** Classes are the platform's offer to its tenants, whose RoleBindings cannot grant a cluster-scoped kind. */
  private async visibleClasses(caller: Caller): Promise<ControlPlaneClass[]> {
    const allowed =
      !isEmpty(await caller.visibility('list')) ||
      !isEmpty(await caller.visibility('create')) ||
      (await caller.can(permission('list', CLASSES)));
    return allowed ? [...this.fleet().classes.values()] : [];
  }

  private fleet(): Fleet {
    this.watches.requireStarted();
    return this.source.fleet;
  }
}
