import pLimit from 'p-limit';
import { RELINK_ADVICE } from '@/lib/claims/claim';
import { AppError } from '@/lib/errors';
import { NAMESPACES } from '@/lib/kube/resources';
import { LEDGER_FORMAT, LEDGER_META, type Entry, type Ledger } from '@/lib/tenants/ledger';
import { Tree } from '@/lib/tenants/tree';
import { changeRecord } from '../cluster/records';
import type { KubeClient } from '../kube/client';
import { KeyedLimit } from '../process/keyed-limit';

export type Change = (tree: Tree) => Tree | Promise<Tree>;

export interface Committed extends Ledger {
  before: Tree;
}

/** Reads and writes the record of tenants, never through the cache. */
export class LedgerStore {
  private readonly users = new KeyedLimit(1);

  constructor(
    private readonly client: KubeClient,
    /** This replica's changes take turns, so that they conflict only with other replicas'. */
    private readonly inTurn: (work: () => Promise<void>) => Promise<void> = pLimit(1),
  ) {}

  /** The same record, where a user has one change in line at a time, and so cannot keep others waiting. */
  for(user: string): LedgerStore {
    return new LedgerStore(this.client, (work) => this.users.run(user, () => this.inTurn(work)));
  }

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

  /** Whether the tenant's namespace has gone, or is now another of the same name. */
  async isUnlinked(entry: Entry | undefined): Promise<boolean> {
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
