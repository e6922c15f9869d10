import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { promisify } from 'node:util';
import { gunzip, gzip } from 'node:zlib';
import { orUndefined } from '@/lib/errors';
import { isMissing, rethrowStoreFailure, snapshotFailure, type FileStore, type StoredFile } from './store';

/* The format is in docs/reference/formats.md: MAGIC, the key's id, a salt, the encrypted gzip of the JSON, and the tag. */

const MAGIC = Buffer.from('planedeck-document/1\n');
const BYTES = { keyId: 8, salt: 32, tag: 16, most: 256 * 2 ** 20 };
const SALT_AT = MAGIC.length + BYTES.keyId;
const BODY_AT = SALT_AT + BYTES.salt;

export const OF_ANOTHER_KEY =
  'was encrypted with another key, which Planedeck does not have. A platform admin can add that key to --snapshot-key.';
export const DAMAGED = 'is damaged, or Planedeck did not write it there.';

const derive = (identity: string, salt: Buffer | string, purpose: string, bytes: number): Buffer =>
  Buffer.from(hkdfSync('sha256', identity, salt, `planedeck document ${purpose}`, bytes));
const idOf = (identity: string): Buffer => derive(identity, '', 'id', BYTES.keyId);

function keyAndNonce(identity: string, head: Buffer): [key: Buffer, nonce: Buffer] {
  const secret = derive(identity, head.subarray(SALT_AT), 'key', 44);
  return [secret.subarray(0, 32), secret.subarray(32)];
}

/**
 * JSON values in the store, under keys that begin with `_`. Anyone who knows an age recipient can encrypt to it, so these
 * are encrypted with a secret that is derived from the identity. One that opens was written by a holder of the key.
 */
export class Documents {
  constructor(
    private readonly store: FileStore,
    private readonly keys: () => Promise<string[]>,
  ) {}

  async write(key: string, value: unknown): Promise<void> {
    const [identity = ''] = await this.keys();
    const head = Buffer.concat([MAGIC, idOf(identity), randomBytes(BYTES.salt)]);
    // With its place in the tag, a document that is copied to another place does not open.
    const cipher = createCipheriv('aes-256-gcm', ...keyAndNonce(identity, head)).setAAD(Buffer.from(key));
    const zipped = await promisify(gzip)(JSON.stringify(value));
    const sealed = Buffer.concat([head, cipher.update(zipped), cipher.final(), cipher.getAuthTag()]);
    if (sealed.length > BYTES.most) throw snapshotFailure(`The file ${key} would be larger than 256 MiB.`);
    await this.store.put(key, Readable.from([sealed])).catch(rethrowStoreFailure);
  }

  /** Resolves to undefined if there is none. It rejects if the file is damaged, forged, moved or of another key. */
  async read(key: string): Promise<unknown> {
    const { value, fault } = await this.open(key).catch(rethrowStoreFailure);
    if (fault) throw snapshotFailure(`The file ${key} in the snapshot store ${fault}`);
    return value;
  }

  /** For a caller that goes on past a bad file. It rejects only with the store's own error. */
  async open(key: string): Promise<{ value?: unknown; fault?: string }> {
    const chunks: Uint8Array[] = [];
    let bytes = 0;
    try {
      for await (const chunk of this.store.get(key)) {
        if ((bytes += chunk.length) > BYTES.most) return { fault: DAMAGED };
        chunks.push(chunk);
      }
    } catch (error) {
      if (isMissing(error)) return {};
      throw error;
    }
    const sealed = Buffer.concat(chunks);
    if (bytes < BODY_AT + BYTES.tag || !sealed.subarray(0, MAGIC.length).equals(MAGIC)) return { fault: DAMAGED };
    const head = sealed.subarray(0, BODY_AT);
    const identity = (await this.keys()).find((each) => idOf(each).equals(head.subarray(MAGIC.length, SALT_AT)));
    if (!identity) return { fault: OF_ANOTHER_KEY };
    const decipher = createDecipheriv('aes-256-gcm', ...keyAndNonce(identity, head))
      .setAAD(Buffer.from(key))
      .setAuthTag(sealed.subarray(-BYTES.tag));
    const zipped = orUndefined(() =>
      Buffer.concat([decipher.update(sealed.subarray(BODY_AT, -BYTES.tag)), decipher.final()]),
    );
    return zipped ? { value: JSON.parse((await promisify(gunzip)(zipped)).toString()) } : { fault: DAMAGED };
  }

  async *list(prefix: string): AsyncIterable<StoredFile> {
    try {
      yield* this.store.list(prefix);
    } catch (error) {
      rethrowStoreFailure(error);
    }
  }

  async remove(key: string): Promise<void> {
    await this.store.remove(key).catch(rethrowStoreFailure);
  }
}
