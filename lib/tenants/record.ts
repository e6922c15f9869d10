import { z } from 'zod';
import { AppError } from '../errors';
import { groupBy } from '../group-by';
import type { ConfigMap } from '../kube/core';
import { Index, Store } from '../kube/store';
import { memoize } from '../memoize';
import { buildRecord, parseJson, readRecord, STATE_NAMESPACE, unreadableRecord, type StoredRecord } from '../state';
import { EMPTY_TREE, entrySchema, formerSchema, Tree, type Entry, type Former } from './tree';

/*
 * Each organisation is one record in the state namespace. No tenant can write there, as one might on their own
 * Namespace, and a conditional update orders its changes on every replica: no two can make a cycle or spend a share
 * twice. Version 1 had the same fields, with every organisation in the one record `tenants`. It is only ever read.
 */

/** A ConfigMap holds 1 MiB. */
const MAX_BYTES = 1_000_000;

export const VERSION_1_RECORD = 'tenants';
export const recordOfOrganisation = (name: string): string => `tenants-${name}`;

/** One record's part of a change that is not final until the record `decider` names its id as `committed`. */
const proposalSchema = z.object({
  id: z.string(),
  decider: z.string(),
  at: z.string(),
  put: z.array(entrySchema),
  /** Unset drops them all. */
  drop: z.array(z.string()).optional(),
  former: z.array(formerSchema),
});
export type Proposal = z.infer<typeof proposalSchema>;

export interface TenantRecord {
  tree: Tree;
  proposal?: Proposal;
  /** The id of a change that other records have yet to take up. */
  committed?: string;
}

export const TENANTS_FORMAT: StoredRecord<TenantRecord> = {
  record: 'tenants',
  version: '2',
  schema: z
    .object({
      tenants: z.preprocess(parseJson, z.array(entrySchema)),
      former: z.preprocess(parseJson, z.array(formerSchema)).optional(),
      proposal: z.preprocess(parseJson, proposalSchema).optional(),
      committed: z.string().optional(),
    })
    .transform(({ tenants, former, ...rest }) => ({ ...rest, tree: new Tree(tenants, former) })),
  encode({ tree, proposal, committed }) {
    const tenants = `[\n${tree.entries.map((entry) => JSON.stringify(entry)).join(',\n')}\n]\n`;
    const former = JSON.stringify(tree.former);
    if (new Blob([tenants, former]).size > MAX_BYTES)
      throw new AppError('TooLarge', "The organisation's record is at its limit of 1 MB. Delete unused projects.");
    return {
      tenants,
      ...(tree.former.length > 0 && { former }),
      ...(proposal && { proposal: JSON.stringify(proposal) }),
      ...(committed && { committed }),
    };
  },
};

/** Undefined when this release cannot read the record. Nothing is then changed, copied or removed. */
export const readTenantRecord = memoize(
  (record: ConfigMap): TenantRecord | undefined =>
    readRecord(TENANTS_FORMAT, record) ?? readRecord({ ...TENANTS_FORMAT, version: '1' }, record),
);

export const tenantRecord = (name: string, content: TenantRecord): ConfigMap =>
  buildRecord(TENANTS_FORMAT, name, content);

/** What has to change in a record for its tree to become `after`. */
export function changesBetween(before: Tree, after: Tree): Pick<Proposal, 'put' | 'drop' | 'former'> {
  return {
    put: after.entries.filter((entry) => entry !== before.get(entry.name)),
    drop: after.entries.length > 0 ? before.entries.flatMap(({ name }) => (after.get(name) ? [] : name)) : undefined,
    former: [...after.former],
  };
}

/** The record's tree once its proposal is taken up. */
export const proposedTree = memoize(({ tree, proposal }: TenantRecord): Tree => {
  if (!proposal) return tree;
  const gone = new Set([...(proposal.drop ?? []), ...proposal.put.map(({ name }) => name)]);
  const kept = proposal.drop ? tree.entries.filter(({ name }) => !gone.has(name)) : [];
  return new Tree([...kept, ...proposal.put], proposal.former);
});

export function joinedTree(trees: Tree[]): Tree {
  const once = <T extends Former>(all: T[]): T[] => [...new Map(all.map((each) => [each.name, each])).values()];
  return new Tree(once(trees.flatMap(({ entries }) => entries)), once(trees.flatMap(({ former }) => former)));
}

/** The tree by the names of the records that hold it. One that has left stays with its parent, while that is there. */
export function byOrganisation(tree: Tree): Map<string, Tree> {
  // From the top down, since walking up from each would cost the square of a tree's depth.
  const tops = tree.entries.filter(({ parent }) => !tree.get(parent));
  const topOf = new Map(tops.flatMap((top) => tree.subtree(top.name).map(({ name }) => [name, top.name] as const)));
  const recordOf = (name: string): string => recordOfOrganisation(topOf.get(name) ?? tree.organisationOf(name));
  const entries = groupBy(tree.entries, ({ name }) => recordOf(name));
  const former = groupBy(tree.former, ({ name, parent }) => recordOf(tree.get(parent)?.name ?? name));
  const records = [...new Set([...entries.keys(), ...former.keys()])];
  return new Map(records.map((key) => [key, new Tree(entries.get(key) ?? [], former.get(key))]));
}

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
