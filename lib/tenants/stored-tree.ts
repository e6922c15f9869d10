import type { AppError } from '../errors';
import type { ConfigMap } from '../kube/core';
import { Index, Store } from '../kube/store';
import { STATE_NAMESPACE, unreadableRecord } from '../state';
import type { Entry, Former } from './entry';
import { proposedTree, readTenantRecord, VERSION_1_RECORD, type TenantRecord } from './record';
import { EMPTY_TREE, Tree } from './tree';

const UNREADABLE = 'unreadable';

/** The whole tree, read from the records as they are just now. A change to one record costs that record alone. */
export class StoredTree extends Tree {
  readonly records = new Store<ConfigMap>();
  private readonly byTenant = new Index(this.records, (record) => {
    const { tree = EMPTY_TREE, proposal: { put = [], former = [] } = {} } = readTenantRecord(record) ?? {};
    return [...tree.entries, ...tree.former, ...put, ...former].map(({ name }) => name);
  });
  private readonly faults = new Index(this.records, (record) => (readTenantRecord(record) ? undefined : UNREADABLE));

  constructor() {
    super([]);
  }

  get isReadable(): boolean {
    return this.faults.count(UNREADABLE) === 0;
  }

  /** The names of the records that this release cannot read. */
  get unreadable(): string[] {
    return this.faults.get(UNREADABLE).map(({ metadata }) => metadata.name);
  }

  get refusal(): AppError | undefined {
    const [name] = this.unreadable;
    return name ? unreadableRecord({ namespace: STATE_NAMESPACE, name }) : undefined;
  }

  /** A tenant that is still in the record of version 1, if there is any. */
  get unmigrated(): string | undefined {
    const { entries, former } = this.contentOf(VERSION_1_RECORD)?.tree ?? EMPTY_TREE;
    return (entries[0] ?? former[0])?.name;
  }

  override get entries(): readonly Entry[] {
    return [...this.records.values()].flatMap((record) => this.treeIn(record).entries);
  }

  override get former(): readonly Former[] {
    return [...this.records.values()].flatMap((record) => this.treeIn(record).former);
  }

  override get(name: string | undefined): Entry | undefined {
    return name === undefined ? undefined : this.treeWith(name).get(name);
  }

  override children(name: string): readonly Entry[] {
    return this.treeWith(name).children(name);
  }

  override formerOf(name: string): Former | undefined {
    return this.treeWith(name).formerOf(name);
  }

  /** The names of the records that hold the tenant, held it, or are about to. */
  recordsNaming(name: string): string[] {
    return this.byTenant.get(name).map(({ metadata }) => metadata.name);
  }

  private contentOf(name: string): TenantRecord | undefined {
    const record = this.records.get({ namespace: STATE_NAMESPACE, name });
    return record && readTenantRecord(record);
  }

  /** A change to several records takes effect in all of them with the one write that commits it. */
  treeIn(record: ConfigMap | undefined): Tree {
    const content = record && readTenantRecord(record);
    if (!content?.proposal) return content?.tree ?? EMPTY_TREE;
    const { id, decider } = content.proposal;
    return this.contentOf(decider)?.committed === id ? proposedTree(content) : content.tree;
  }

  private treeWith(name: string): Tree {
    const trees = this.byTenant.get(name).map((record) => this.treeIn(record));
    return trees.find((tree) => tree.get(name)) ?? trees.find((tree) => tree.formerOf(name)) ?? EMPTY_TREE;
  }
}
