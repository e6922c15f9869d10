import { createHash } from 'node:crypto';
import { pipeline, Readable } from 'node:stream';
import { ReadableStream as WebStream } from 'node:stream/web';
import { createGunzip, createGzip } from 'node:zlib';
import { Decrypter, Encrypter, identityToRecipient } from 'age-encryption';
import { AppError } from '@/lib/errors';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import { snapshotFailure, storeFailure, type FileStore } from './store';

export type FileFacts = NonNullable<SnapshotJournal['file']>;

/** Each chunk costs a trip to the thread pool, and with zlib's own size those took longer than the compression. */
const ZLIB = { level: 1, chunkSize: 256 * 1024 };

/** `Readable.toWeb` would buffer thousands of chunks on Node 20. */
const toWeb = (bytes: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> =>
  WebStream.from(bytes) as ReadableStream<Uint8Array>;
const fromWeb = (stream: ReadableStream<Uint8Array>): AsyncIterable<Uint8Array> =>
  stream as unknown as WebStream<Uint8Array>;
/** Whoever reads the last stream hears of the error. */
const ignore = (): void => undefined;

/** Text that is compressed, encrypted and checksummed on its way to a store, and never held whole. */
export class Archive {
  constructor(
    private readonly store: FileStore,
    private readonly keys: () => Promise<string[]>,
  ) {}

  /** What `text` or `onBytes` throws is thrown as it is, and leaves no file. */
  async write(key: string, text: AsyncIterable<string>, onBytes?: (total: number) => void): Promise<FileFacts> {
    const [identity = ''] = await this.keys();
    const recipient = await identityToRecipient(identity);
    const encrypter = new Encrypter();
    encrypter.addRecipient(recipient);

    const hash = createHash('sha256');
    let bytes = 0;
    let ofSource: unknown;
    async function* encrypted(): AsyncIterable<Uint8Array> {
      const zipped = pipeline(Readable.from(text, { objectMode: false }), createGzip(ZLIB), ignore);
      try {
        for await (const chunk of fromWeb(await encrypter.encrypt(toWeb(zipped)))) {
          hash.update(chunk);
          bytes += chunk.length;
          onBytes?.(bytes);
          yield chunk;
        }
      } catch (error) {
        throw (ofSource = error);
      } finally {
        zipped.destroy();
      }
    }
    await this.store.put(key, encrypted()).catch((error: unknown) => Promise.reject(ofSource ?? storeFailure(error)));
    return { sha256: hash.digest('hex'), bytes, recipient };
  }

  /** Line by line. The checksum is known only at the end, so read it through once before acting on any of it. */
  async *read(key: string, { sha256, recipient }: FileFacts): AsyncIterable<string> {
    const identities = await this.keys();
    if (!(await Promise.all(identities.map(identityToRecipient))).includes(recipient))
      throw snapshotFailure(
        `The snapshot was encrypted with another key than Planedeck has, for ${recipient}. A platform admin can add that key to --snapshot-key.`,
      );
    const decrypter = new Decrypter();
    for (const identity of identities) decrypter.addIdentity(identity);

    const hash = createHash('sha256');
    const { store } = this;
    let ofStore: AppError | undefined;
    async function* stored(): AsyncIterable<Uint8Array> {
      try {
        for await (const chunk of store.get(key)) {
          hash.update(chunk);
          yield chunk;
        }
      } catch (error) {
        throw (ofStore = storeFailure(error));
      }
    }
    const damaged = (): AppError =>
      snapshotFailure("The snapshot's file is damaged: it does not match its checksum. Choose another snapshot.");
    try {
      const zipped = Readable.from(fromWeb(await decrypter.decrypt(toWeb(stored()))), { objectMode: false });
      let unfinished = '';
      for await (const chunk of pipeline(zipped, createGunzip(ZLIB), ignore).setEncoding(
        'utf8',
      ) as AsyncIterable<string>) {
        const lines = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        yield* lines;
      }
    } catch {
      throw ofStore ?? damaged();
    }
    if (hash.digest('hex') !== sha256) throw damaged();
  }

  remove(key: string): Promise<boolean> {
    return this.store.remove(key).catch((error: unknown) => Promise.reject(storeFailure(error)));
  }
}
