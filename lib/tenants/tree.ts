import { groupBy } from '../group-by';
import type { Entry, Former } from './entry';

/** Tenants by name, with their parents and quotas. It never changes: `with` and `without` give another. */
export class Tree {
  private readonly byName: Map<string, Entry>;
  private readonly byParent: Map<string | undefined, Entry[]>;

  constructor(
    private readonly own: readonly Entry[],
    private readonly left: readonly Former[] = [],
  ) {
    this.byName = new Map(own.map((entry) => [entry.name, entry]));
    this.byParent = groupBy(own, ({ parent }) => parent);
  }

  get entries(): readonly Entry[] {
    return this.own;
  }

  get former(): readonly Former[] {
    return this.left;
  }

  formerOf(name: string): Former | undefined {
    return this.left.find((former) => former.name === name);
  }

  get(name: string | undefined): Entry | undefined {
    return name === undefined ? undefined : this.byName.get(name);
  }

  children(name: string): readonly Entry[] {
    return this.byParent.get(name) ?? [];
  }

  /** Those that hold a share of its quota: its projects, and in place of one that has gone, that one's. */
  holders(name: string): Entry[] {
    const found = new Set(this.children(name));
    for (const entry of found) if (entry.goneSince) for (const child of this.children(entry.name)) found.add(child);
    return [...found].filter(({ goneSince }) => !goneSince);
  }

  /** The tenant, then its ancestors, nearest first. A record edited by hand may hold a cycle, so both walks end on one. */
  line(name: string | undefined): Entry[] {
    const line = new Set<Entry>();
    for (let entry = this.get(name); entry && !line.has(entry); entry = this.get(entry.parent)) line.add(entry);
    return [...line];
  }

  /** The top of its line. A name that is not in the tree is its own. */
  organisationOf(name: string): string {
    return this.line(name).at(-1)?.name ?? name;
  }

  /** The tenant and its descendants, parents first. */
  subtree(name: string): Entry[] {
    const found = new Set([this.get(name) ?? []].flat());
    for (const entry of found) for (const child of this.children(entry.name)) found.add(child);
    return [...found];
  }

  with(entry: Entry): Tree {
    const replaced = this.entries.map((each) => (each.name === entry.name ? entry : each));
    const former = this.former.filter(({ name }) => name !== entry.name);
    return new Tree(this.get(entry.name) ? replaced : [...replaced, entry], former);
  }

  /** Its projects pass to its parent, so that they stay under the quota that they came out of. */
  without(name: string): Tree {
    const { parent } = this.get(name) ?? {};
    const rest = this.entries.filter((entry) => entry.name !== name);
    return new Tree(
      rest.map((entry) => (entry.parent === name ? { ...entry, parent } : entry)),
      this.former,
    );
  }

  /** The same on purpose, which is the only case where the namespace loses its quota and its copies. */
  retiring(name: string, uid: string): Tree {
    const earlier = this.former.filter((each) => each.name !== name);
    return new Tree(this.without(name).entries, [...earlier, { name, uid, parent: this.get(name)?.parent }]);
  }
}

export const EMPTY_TREE = new Tree([]);
