import { isDeepStrictEqual } from 'node:util';
import { digest } from '@/lib/digest';
import { messageOf } from '@/lib/errors';
import { isSnapshot, type ContentsJournal, type SnapshotJournal } from '@/lib/snapshots/journal';
import { copyKey, DESCRIPTION_FORMAT, descriptionKey, descriptionSchema } from '@/lib/snapshots/stored';
import type { Manager } from '../cluster/manager';
import { observe } from '../kube/observe';
import { WorkQueue } from '../kube/queue';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { fileKey } from './file';
import type { Snapshots } from './snapshots';
import { copyFile } from './storage/copy';
import { hasFile, isRefused } from './storage/store';

const RECHECK_MS = 1_000;
const RETRY_MS = 60_000;
const ERASE_AGAIN_MS = 60 * 60_000;

const isStored = (journal: ContentsJournal): journal is SnapshotJournal =>
  isSnapshot(journal) && journal.phase === 'Succeeded' && journal.file !== undefined;

const warn = (what: string, key?: string) => (error: unknown) => log.warn(what, { key, cause: messageOf(error) });

/** Has the leader keep a description of each snapshot in the store, for a Planedeck that has only the store and the key. */
export class SnapshotDescriber {
  constructor(
    manager: Manager,
    private readonly snapshots: Snapshots,
  ) {
    if (!snapshots.isOn) return;
    manager.lead(async (signal) => {
      /** By path, a digest of the records that the store is known to describe. */
      const described = new Map<string, string>();
      const reconcile = (path: string): Promise<number | void> =>
        this.reconcile(path, described).catch((error: unknown) => {
          if (!signal.aborted) warn('cannot describe snapshots in the store, and will retry', path)(error);
          return RETRY_MS;
        });
      const queue = new WorkQueue('describing snapshots', reconcile, { signal, concurrency: 4 });
      observe(
        snapshots.records.cache,
        signal,
        ({ content }) => content && isStored(content) && queue.add(content.clusterPath),
      );
      // An earlier leader may have died between removing a path's last snapshot and its description.
      await this.describedPaths((path) => queue.add(path)).catch(warn('cannot list the snapshot store'));
      for (; !signal.aborted; await sleep(ERASE_AGAIN_MS, signal))
        await snapshots
          .store()
          .then((store) => snapshots.unerased.retry(store, signal))
          .catch(warn('cannot erase the older versions of deleted snapshots'));
    });
  }

  private async describedPaths(visit: (path: string) => void): Promise<void> {
    const prefix = descriptionKey(await this.snapshots.installation(), '');
    for await (const { key } of (await this.snapshots.store()).list(prefix)) visit(key.slice(prefix.length));
  }

  private async reconcile(path: string, described: Map<string, string>): Promise<number | void> {
    const { snapshots } = this;
    if (!snapshots.areCurrent) return RECHECK_MS;
    const installation = await snapshots.installation();
    const inherited = snapshots
      .on(path)
      .filter(isStored)
      .filter((each) => each.installation !== installation);
    let retry: number | undefined;
    for (const each of inherited)
      await this.makeOwn(each, installation).catch((error: unknown) => {
        warn("cannot copy another installation's snapshot, and will retry", each.id)(error);
        retry = RETRY_MS;
      });

    const journals = snapshots
      .on(path)
      .filter(isStored)
      .filter((each) => each.installation === installation);
    const state = digest(JSON.stringify([installation, journals]));
    if (described.get(path) !== state) await this.describe(descriptionKey(installation, path), journals);
    if (journals.length > 0) described.set(path, state);
    else described.delete(path);
    return retry;
  }

  /**
   * A record that names no installation is from an earlier release. One that names another was restored from a backup
   * of another management cluster, which may come back and delete its files.
   */
  private async makeOwn(journal: SnapshotJournal, installation: string): Promise<void> {
    const { snapshots } = this;
    if (!journal.installation)
      return snapshots.change(journal, { installation, settings: snapshots.settingsFor(journal) });
    const [store, storedAs] = [await snapshots.store(), copyKey(journal, installation)];
    await copyFile(store, fileKey(journal), storedAs, journal.file?.sha256 ?? '');
    await snapshots.change(journal, { installation, storedAs });
    // It was deleted while it was being copied.
    if (!(await snapshots.records.fetch(journal.id))) await store.remove(storedAs);
  }

  private async describe(key: string, journals: SnapshotJournal[]): Promise<void> {
    const [store, documents] = await Promise.all([this.snapshots.store(), this.snapshots.documents()]);
    // Without the right to list, S3 refuses a key that has nothing.
    const { value } = await documents
      .open(key)
      .catch((error: unknown) => (isRefused(error) ? { value: undefined } : Promise.reject(error)));
    const before = descriptionSchema.safeParse(value).data?.snapshots ?? {};
    const after = Object.fromEntries(
      journals.map((each) => [fileKey(each), { ...each, steps: [] } as SnapshotJournal]),
    );
    // A file whose record was lost, as when etcd is put back to an earlier time, needs its description most of all.
    for (const [file, journal] of Object.entries(before))
      if (!after[file] && (await hasFile(store, file))) after[file] = journal;

    if (Object.keys(after).length === 0) return documents.remove(key);
    if (isDeepStrictEqual(before, after)) return;
    await documents.write(key, { ...DESCRIPTION_FORMAT, snapshots: after });
    if (Object.keys(before).some((file) => !after[file])) await store.eraseOldVersions(key);
  }
}
