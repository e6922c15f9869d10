import { AppError, isAppError } from '@/lib/errors';
import type { Bytes } from '../../process/bytes';
import { decrypt } from './age';
import { DAMAGED, OF_ANOTHER_KEY } from './documents';
import { rethrowStoreFailure, type FileStore } from './store';

/** The fault is the file's, and not the store's. */
export class UnusableFile extends AppError {}

/** Decrypts a file that no record vouches for. What comes out is as untrusted as an upload. */
export async function* decryptUnproven(
  store: FileStore,
  key: string,
  identities: string[],
): AsyncGenerator<Uint8Array> {
  async function* stored(): Bytes {
    try {
      yield* store.get(key);
    } catch (error) {
      rethrowStoreFailure(error);
    }
  }
  const source = stored();
  try {
    yield* (await decrypt(identities, source)).bytes;
  } catch (error) {
    if (isAppError(error)) throw error;
    const fault = /no identity matched/.test(String(error)) ? OF_ANOTHER_KEY : DAMAGED;
    throw new UnusableFile('SnapshotFailed', `The file ${key} ${fault}`);
  } finally {
    await source[Symbol.asyncIterator]().return?.();
  }
}
