import { createHash } from 'node:crypto';
import { rethrowStoreFailure, snapshotFailure, type FileStore } from './store';

/** Copies a file as it is. One that does not match its checksum leaves no copy. */
export async function copyFile(store: FileStore, from: string, to: string, sha256: string): Promise<void> {
  async function* checked(): AsyncIterable<Uint8Array> {
    const hash = createHash('sha256');
    for await (const chunk of store.get(from)) {
      hash.update(chunk);
      yield chunk;
    }
    if (hash.digest('hex') !== sha256)
      throw snapshotFailure("The snapshot's file is damaged: it does not match its checksum. Choose another snapshot.");
  }
  await store.put(to, checked()).catch(rethrowStoreFailure);
}
