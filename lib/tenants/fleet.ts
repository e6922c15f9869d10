import { WritableFleet } from '../fleet/fleet';
import type { ConfigMap } from '../kube/core';
import { QUOTA_NAME } from '../kube/quota';
import { Store } from '../kube/store';
import type { NamingProfile } from '../schemas/enums';
import { allowedClassesIn } from './allowed-classes';
import { Forest } from './forest';
import { sharesOf } from './quota';
import { readTenantRecord } from './record';
import { inheritedDetail, type Entry } from './tree';

/** The fleet of a real cluster, which answers the guards' questions about tenants from the stored tree. */
export class FleetWithTenants extends WritableFleet {
  /** It holds no Roles or bindings, since these questions need none. */
  readonly forest = new Forest(this.namespaces, {}, new Store(), new Store(), this.quotas);

  /** What `allowedClassChanges` last told of each namespace that has a list. */
  private readonly toldClasses = new Map<string, string>();

  constructor(private readonly options: { naming?: NamingProfile; helpUrl?: string }) {
    super(options.naming);
    this.forest.stored.records.subscribe((next, previous) => {
      const entries = [next, previous].flatMap(entriesOf);
      if (entries.some(({ name, allowedClasses }) => allowedClasses ?? this.toldClasses.has(name)))
        for (const { name } of entries) this.followClasses(name);
    });
    this.quotas.subscribe((next, previous) => {
      const { namespace, name } = (next ?? previous)?.metadata ?? {};
      if (namespace && name === QUOTA_NAME) this.followClasses(namespace);
    });
  }

  override readonly ancestorsOf = (namespace: string): string[] => this.forest.lineOf(namespace).slice(1);

  override readonly sharesOf = (namespace: string): number =>
    this.forest.tenant(namespace) ? sharesOf(this.forest.tree, namespace) : 0;

  override readonly contactAbove = (namespace: string): string | undefined => {
    const { parent } = this.forest.tenant(namespace) ?? {};
    if (parent) return inheritedDetail(this.forest.tree, parent, 'contact') ?? 'an owner of its parent';
    return this.options.helpUrl && `at ${this.options.helpUrl}`;
  };

  /** From the records that can be read, so that one which cannot frees no other organisation. */
  override readonly allowedClassesIn = (namespace: string): string[] | undefined =>
    allowedClassesIn(this.forest.stored, namespace, this.quotas.get({ namespace, name: QUOTA_NAME }));

  private followClasses(namespace: string): void {
    const list = this.allowedClassesIn(namespace)?.join();
    if (list === this.toldClasses.get(namespace)) return;
    if (list === undefined) this.toldClasses.delete(namespace);
    else this.toldClasses.set(namespace, list);
    this.allowedClassChanges.emit(namespace);
  }
}

function entriesOf(record: ConfigMap | undefined): Entry[] {
  const content = record && readTenantRecord(record);
  return content ? [...content.tree.entries, ...(content.proposal?.put ?? [])] : [];
}
