import { ReadableStream as WebStream } from 'node:stream/web';
import { Decrypter } from 'age-encryption';
import { AppError } from '@/lib/errors';
import { DAMAGED, OF_ANOTHER_KEY } from './documents';
import { rethrowStoreFailure, type FileStore } from './store';

/** Far more than an age header takes. */
const MOST_HEADER_BYTES = 2 ** 20;

/** The fault is the file's, and not the store's. */
export class UnusableFile extends AppError {}

/** Decrypts a file that no record vouches for. What comes out is as untrusted as an upload. */
export async function* decryptUnproven(store: FileStore, key: string, identities: string[]): AsyncIterable<Uint8Array> {
  const decrypter = new Decrypter();
  for (const identity of identities) decrypter.addIdentity(identity);
  let ofStore: unknown;
  let isOpen = false;
  async function* stored(): AsyncGenerator<Uint8Array> {
    let bytes = 0;
    try {
      for await (const chunk of store.get(key)) {
        // The library would read a header without an end for as long as the file lasts.
        if (!isOpen && bytes > MOST_HEADER_BYTES) return;
        bytes += chunk.length;
        yield chunk;
      }
    } catch (error) {
      throw (ofStore = error);
    }
  }
  const source = stored();
  try {
    const plain = await decrypter.decrypt(WebStream.from(source) as ReadableStream<Uint8Array>);
    isOpen = true;
    yield* plain as unknown as WebStream<Uint8Array>;
  } catch (error) {
    if (ofStore) rethrowStoreFailure(ofStore);
    throw new UnusableFile(
      'SnapshotFailed',
      `The file ${key} ${/no identity matched/.test(String(error)) ? OF_ANOTHER_KEY : DAMAGED}`,
    );
  } finally {
    await source.return(undefined);
  }
}
