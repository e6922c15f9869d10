import pLimit from 'p-limit';
import { CONFIG_MAPS, NAMESPACES } from '@/lib/kube/resources';
import { LEDGER_META, ledgerRecord, readLedger, unreadableLedger, type Ledger } from '@/lib/tenants/ledger';
import type { Tree } from '@/lib/tenants/tree';
import type { KubeClient } from '../kube/client';
import { createWithNamespace } from '../kube/create';
import { retryPatiently } from '../kube/errors';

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
  change(change: Change, { dryRun = false } = {}): Promise<Committed> {
    const attempt = async (): Promise<Committed> => {
      const stored = await this.client.get(CONFIG_MAPS, LEDGER_META);
      const ledger = readLedger(stored);
      if (!ledger) throw unreadableLedger();
      const next = { before: ledger.tree, tree: await change(ledger.tree), revision: ledger.revision + 1 };
      const record = ledgerRecord(next);
      if (dryRun || next.tree === ledger.tree) return { ...next, revision: ledger.revision };
      if (stored) await this.client.update(CONFIG_MAPS, { ...stored, data: record.data });
      else await createWithNamespace(this.client, CONFIG_MAPS, record);
      return next;
    };
    return dryRun ? attempt() : this.inTurn(() => retryPatiently(attempt));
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
