import { RELINK_ADVICE } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import { STATE_NAMESPACE } from '@/lib/state';
import { byOrganisation, joinedTree, recordOfOrganisation, tenantRecord, type StoredTree } from '@/lib/tenants/record';
import { EMPTY_TREE, Tree, type Entry, type Former } from '@/lib/tenants/tree';
import { untilCached } from '../cluster/seen';
import { cannotCheck } from '../cluster/watches';
import type { KubeClient } from '../kube/client';
import { retryPatiently } from '../kube/errors';
import { KeyedLimit } from '../process/keyed-limit';
import { mapAtOnce, sleep } from '../process/timing';
import {
  commitTogether,
  parsedRecord,
  outdated,
  readRecordNamed,
  settleChange,
  writeRecord,
  type ReadRecord,
  type Write,
} from './commit';

const READS_AT_ONCE = 16;
const BUSY_RECHECK_MS = 50;

export type Change = (tree: Tree) => Tree | Promise<Tree>;

/** Both hold only the organisations that the change was about. */
export interface Committed {
  before: Tree;
  tree: Tree;
}

type Turn = <T>(key: string, work: () => Promise<T>) => Promise<T>;

/** Changes the records of tenants. The cache says which records to read, and they are read afresh. */
export class TreeWriter {
  private readonly users = new KeyedLimit(1);
  private readonly organisations = new KeyedLimit(1);

  constructor(
    private readonly client: KubeClient,
    private readonly cache: StoredTree,
    /** This replica's changes to an organisation take turns, so that they conflict only with other replicas'. */
    private readonly inTurn: Turn = (key, work) => this.organisations.run(key, work),
  ) {}

  /** The same records, where a user has one change in an organisation's line at a time, and cannot keep others waiting. */
  for(user: string): TreeWriter {
    const inTurn: Turn = (key, work) => this.users.run(`${key} ${user}`, () => this.inTurn(key, work));
    return new TreeWriter(this.client, this.cache, inTurn);
  }

  /**
   * `change` judges the latest tree of the organisations that hold `names`, and throws to refuse. It runs again if
   * another replica writes first. The cache has the result by the time that this resolves, unless its watch lags.
   */
  change(names: (string | undefined)[], change: Change, { dryRun = false } = {}): Promise<Committed> {
    const named = names.filter((name) => name !== undefined);
    /** Records that the result turned out to go to. */
    const further = new Set<string>();
    const attempt = async (): Promise<Committed> => {
      const held = await this.read(() => [...this.recordsFor(named), ...further]);
      const before = joinedTree(held.map(({ content }) => content.tree));
      const tree = await change(before);
      if (tree === before) return { before, tree };
      const parts = byOrganisation(tree);
      // A dry run too is refused a tree that is too large to store.
      if (dryRun) for (const [name, part] of parts) tenantRecord(name, { tree: part });
      else await this.write(await this.writesFor(held, parts, further), before);
      return { before, tree };
    };
    const line = named.map((name) => this.cache.recordsNaming(name)[0]).find(Boolean) ?? this.recordsFor(named).join();
    return dryRun ? retryPatiently(attempt) : this.inTurn(line, () => retryPatiently(attempt));
  }

  /** Any change stores each organisation that it has read in a record of its own, so one that alters nothing will do. */
  async migrate(): Promise<void> {
    const { unmigrated } = this.cache;
    if (unmigrated) await this.change([unmigrated], ({ entries, former }) => new Tree(entries, former));
  }

  /** Ends the changes that a crash left unfinished. */
  async settle(): Promise<void> {
    for (const record of [...this.cache.records.values()])
      await settleChange(this.client, parsedRecord(record.metadata.name, record));
  }

  private recordsFor(names: string[]): string[] {
    return names.flatMap((name) => {
      const records = this.cache.recordsNaming(name);
      return records.length > 0 ? records : recordOfOrganisation(name);
    });
  }

  private readEach(names: string[]): Promise<ReadRecord[]> {
    return mapAtOnce(READS_AT_ONCE, names, (name) => readRecordNamed(this.client, name));
  }

  /** Waits out other changes to these records. What it reads may show that the cache pointed to the wrong ones. */
  private async read(wanted: () => string[]): Promise<ReadRecord[]> {
    for (let misses = 0; misses < 2;) {
      const names = new Set(wanted());
      const held = await this.readEach([...names]);
      const busy = held.find(({ content }) => content.proposal ?? content.committed);
      if (busy) {
        await settleChange(this.client, busy);
        await sleep(BUSY_RECHECK_MS);
      } else if (!(await this.areCached(held))) misses++;
      else if (wanted().every((name) => names.has(name))) return held;
    }
    // One miss may be a record that was made or deleted just after it was read.
    throw cannotCheck();
  }

  /** One watch holds all the records, so a cache that has a write has every earlier one to any record. */
  private async areCached(held: ReadRecord[]): Promise<boolean> {
    const { records } = this.cache;
    const waiting = new Set(held);
    await untilCached(records, () => {
      for (const each of waiting) {
        const cached = records.get({ namespace: STATE_NAMESPACE, name: each.name })?.metadata.resourceVersion;
        if (each.stored ? !(Number(cached) >= Number(each.stored.metadata.resourceVersion)) : cached) return false;
        waiting.delete(each);
      }
      return true;
    });
    return waiting.size === 0;
  }

  private async writesFor(held: ReadRecord[], parts: Map<string, Tree>, further: Set<string>): Promise<Write[]> {
    const read = new Set(held.map(({ name }) => name));
    const fresh = await this.readEach([...parts.keys()].filter((name) => !read.has(name)));
    const taken = fresh.filter(({ stored }) => stored);
    for (const { name } of taken) further.add(name);
    if (taken.length > 0) throw outdated();
    return [...held, ...fresh].map((each) => ({ held: each, tree: parts.get(each.name) ?? EMPTY_TREE }));
  }

  private async write(all: Write[], before: Tree): Promise<void> {
    const isSame = <T>(a: readonly T[], b: readonly T[]): boolean =>
      a.length === b.length && a.every((each, at) => each === b[at]);
    const [first, ...others] = all.filter(
      ({ held: { content }, tree }) =>
        !isSame(content.tree.entries, tree.entries) || !isSame(content.tree.former, tree.former),
    );
    if (!first) return;
    const { held, tree } = first;
    const added = [first, ...others].flatMap((write) => write.tree.entries.filter(({ name }) => !before.get(name)));
    const isPlain = others.length === 0 && added.length === 0;
    const written = isPlain
      ? await writeRecord(this.client, held, { tree })
      : await commitTogether(this.client, [first, ...others], (proposed) => this.requireUnique(added, proposed));
    await this.areCached([written]);
  }

  /** Of two organisations that take one name at once, at least one sees the other's proposal here. */
  private async requireUnique(added: Entry[], proposed: ReadRecord[]): Promise<void> {
    if (!(await this.areCached(proposed))) throw cannotCheck();
    const own = new Set(proposed.map(({ name }) => name));
    if (added.some(({ name }) => this.cache.recordsNaming(name).some((record) => !own.has(record)))) throw outdated();
  }

  /** Whether the tenant's namespace has gone, or is now another of the same name. */
  async isUnlinked(entry: Former | undefined): Promise<boolean> {
    return Boolean(entry?.uid && (await this.client.get(NAMESPACES, { name: entry.name }))?.metadata.uid !== entry.uid);
  }

  /** The message names none of them, since the actor may not be one who can see a parent. */
  async requireLinked(entries: (Entry | undefined)[]): Promise<void> {
    for (const entry of entries) if (await this.isUnlinked(entry)) throw unlinkedRefusal();
  }
}

export function unlinkedRefusal(): AppError {
  return new AppError(
    'Conflict',
    `This concerns a tenant whose namespace has gone, or has lost its place in the tree. ${RELINK_ADVICE}`,
  );
}
