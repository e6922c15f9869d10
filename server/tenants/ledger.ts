import pLimit from 'p-limit';
import { NAMESPACES } from '@/lib/kube/resources';
import { LEDGER_FORMAT, LEDGER_META, type Ledger } from '@/lib/tenants/ledger';
import { Tree } from '@/lib/tenants/tree';
import { changeRecord } from '../cluster/records';
import type { KubeClient } from '../kube/client';

export type Change = (tree: Tree) => Tree | Promise<Tree>;

export interface Committed extends Ledger {
  before: Tree;
}

/** Reads and writes the record of tenants, never through the cache. */
export class LedgerStore {
  /** This replica's changes take turns, so that they conflict only with other replicas'. */
  private readonly inTurn = pLimit(1);

  constructor(private readonly client: KubeClient) {}

  /** `change` judges the latest tree, and throws to refuse. It runs again if another replica writes first. */
  async change(change: Change, { dryRun = false } = {}): Promise<Committed> {
    let committed!: Committed;
    const attempt = (): Promise<void> =>
      changeRecord(this.client, LEDGER_FORMAT, LEDGER_META, async (ledger = { tree: new Tree([]), revision: 0 }) => {
        committed = { ...ledger, before: ledger.tree, tree: await change(ledger.tree) };
        // A dry run too is refused a tree that is too large to store.
        if (dryRun) LEDGER_FORMAT.encode(committed);
        if (dryRun || committed.tree === ledger.tree) return undefined;
        committed.revision++;
        return committed;
      });
    await (dryRun ? attempt() : this.inTurn(attempt));
    return committed;
  }

  /** The tree without those of these tenants whose namespace has gone, or is now another of the same name. */
  async verified(tree: Tree, names: (string | undefined)[]): Promise<Tree> {
    let result = tree;
    for (const { name, uid } of names.flatMap((each) => tree.get(each) ?? [])) {
      if (uid && (await this.client.get(NAMESPACES, { name }))?.metadata.uid !== uid) result = result.without(name);
    }
    return result;
  }
}
