import { UNERASED_FORMAT } from '@/lib/snapshots/unerased';
import { Records } from '../../cluster/records';
import type { KubeClient } from '../../kube/client';
import type { FileStore } from './store';

/** Remembers the deleted files that a versioned bucket has not let go of, until it has. */
export class UnerasedFiles {
  private readonly records: Records<string[]>;

  constructor(service: KubeClient) {
    this.records = new Records(service, UNERASED_FORMAT);
  }

  async keys(): Promise<string[]> {
    return (await this.records.fetch(''))?.content ?? [];
  }

  async add(key: string): Promise<void> {
    await this.records.change('', (keys = []) => [...new Set([...keys, key])]);
  }

  async retry(store: FileStore, signal: AbortSignal): Promise<void> {
    const erased = new Set<string>();
    for (const key of await this.keys()) if (!signal.aborted && (await store.eraseOldVersions(key))) erased.add(key);
    if (erased.size > 0) await this.records.change('', (keys) => keys?.filter((key) => !erased.has(key)));
  }
}
