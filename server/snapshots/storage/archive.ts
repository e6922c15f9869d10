import { createHash } from 'node:crypto';
import { identityToRecipient } from 'age-encryption';
import { isAppError, type AppError } from '@/lib/errors';
import type { SnapshotJournal } from '@/lib/snapshots/journal';
import type { Bytes } from '../../process/bytes';
import { decrypt, encrypt } from './age';
import { gunzip, gzip } from './gzip';
import { snapshotFailure, storeFailure, type FileStore } from './store';

export type FileFacts = NonNullable<SnapshotJournal['file']>;

const damaged = (): AppError =>
  snapshotFailure("The snapshot's file is damaged: it does not match its checksum. Choose another snapshot.");
/** A failure of the store has been worded already. Any other comes from what is in the file. */
const unreadable = (error: unknown): AppError => (isAppError(error) ? error : damaged());

/** Text that is compressed, encrypted and checksummed on its way to a store, and never held whole. */
export class Archive {
  constructor(
    private readonly store: FileStore,
    private readonly keys: () => Promise<string[]>,
  ) {}

  /** `onBytes` hears how large the file has grown. What it or `text` throws is thrown as it is, and leaves no file. */
  async write(key: string, text: AsyncIterable<string>, onBytes?: (total: number) => void): Promise<FileFacts> {
    const [identity = ''] = await this.keys();
    const recipient = await identityToRecipient(identity);
    const hash = createHash('sha256');
    let bytes = 0;
    let ofSource: unknown;
    async function* encrypted(): Bytes {
      try {
        for await (const chunk of encrypt(recipient, gzip(text))) {
          hash.update(chunk);
          bytes += chunk.length;
          onBytes?.(bytes);
          yield chunk;
        }
      } catch (error) {
        throw (ofSource = error);
      }
    }
    await this.store.put(key, encrypted()).catch((error: unknown) => Promise.reject(ofSource ?? storeFailure(error)));
    return { sha256: hash.digest('hex'), bytes, recipient };
  }

  /** Line by line. The checksum is known only at the end, so read it through once before acting on any of it. */
  async *read(key: string, facts: FileFacts): AsyncIterable<string> {
    const { bytes } = await this.open(key, facts);
    try {
      let unfinished = '';
      for await (const chunk of gunzip(bytes).setEncoding('utf8') as AsyncIterable<string>) {
        const lines = chunk.split('\n');
        lines[0] = unfinished + lines[0];
        unfinished = lines.pop() ?? '';
        yield* lines;
      }
    } catch (error) {
      throw unreadable(error);
    }
  }

  /** Throws what `read` would, at the cost of the checksum alone. */
  async verify(key: string, facts: FileFacts, signal?: AbortSignal): Promise<void> {
    await this.identitiesFor(facts);
    const chunks = this.stored(key, facts)[Symbol.asyncIterator]();
    try {
      while (!(await chunks.next()).done) signal?.throwIfAborted();
    } finally {
      await chunks.return?.();
    }
  }

  /** The text as a gzip file. Its last bytes come only once the checksum has matched, so a damaged file is always short. */
  async open(key: string, facts: FileFacts): Promise<{ bytes: Bytes; length: number }> {
    const identities = await this.identitiesFor(facts);
    const { bytes, lengthOf } = await decrypt(identities, this.stored(key, facts)).catch((error: unknown) =>
      Promise.reject(unreadable(error)),
    );
    return { bytes, length: lengthOf(facts.bytes) };
  }

  remove(key: string): Promise<boolean> {
    return this.store.remove(key).catch((error: unknown) => Promise.reject(storeFailure(error)));
  }

  private async *stored(key: string, { sha256, bytes }: FileFacts): Bytes {
    const hash = createHash('sha256');
    let size = 0;
    try {
      for await (const chunk of this.store.get(key)) {
        if ((size += chunk.length) > bytes) break;
        hash.update(chunk);
        yield chunk;
      }
    } catch (error) {
      throw storeFailure(error);
    }
    if (size !== bytes || hash.digest('hex') !== sha256) throw damaged();
  }

  private async identitiesFor({ recipient }: FileFacts): Promise<string[]> {
    const identities = await this.keys();
    if ((await Promise.all(identities.map(identityToRecipient))).includes(recipient)) return identities;
    throw snapshotFailure(
      `The snapshot was encrypted with another key, for ${recipient}, which Planedeck does not have. A platform admin can add that key to --snapshot-key.`,
    );
  }
}
