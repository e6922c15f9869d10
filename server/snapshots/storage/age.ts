import { createCipheriv, createDecipheriv, hkdfSync } from 'node:crypto';
import { Decrypter, Encrypter } from 'age-encryption';
import { closing, peek, type Bytes } from '../../process/bytes';

/*
 * Files in the format of age-encryption.org/v1. The library writes and checks the header, which is all that concerns
 * keys. The payload goes through Node's own ChaCha20-Poly1305, since the library's is JavaScript and holds up the
 * event loop. The tests open each side's files with the other.
 */

const CIPHER = 'chacha20-poly1305';
const CHUNK = 64 * 1024;
const TAG = 16;
const NONCE = 16;
/** The header's last line is this and a MAC of 43 characters. */
const MAC_LINE = { start: '\n--- ', length: 49 };
/** Far more than a header for a few recipients takes, even post-quantum ones. */
const MOST_HEADER_BYTES = 64 * 1024;

const payloadKey = (fileKey: Uint8Array, nonce: Uint8Array): Buffer =>
  Buffer.from(hkdfSync('sha256', fileKey, nonce, 'payload', 32));

export async function* encrypt(recipient: string, plain: Bytes): Bytes {
  let fileKey: Uint8Array | undefined;
  const encrypter = new Encrypter();
  encrypter.addRecipient(recipient);
  // A recipient is told the file's key. This one adds nothing to the header.
  encrypter.addRecipient({ wrapFileKey: (key) => ((fileKey = key), []) });
  // An empty file is the header, the nonce, and one tag, which is thrown away unseen.
  const start = (await encrypter.encrypt(new Uint8Array())).subarray(0, -TAG);
  if (!fileKey) throw new Error('The age library has not given the key of the file.');
  const key = payloadKey(fileKey, start.subarray(-NONCE));

  yield start;
  yield* inChunks(plain, CHUNK, (chunk, nonce) => {
    const cipher = createCipheriv(CIPHER, key, nonce, { authTagLength: TAG });
    return [cipher.update(chunk), cipher.final(), cipher.getAuthTag()];
  });
}

export interface Decrypted {
  /** The last of them come only once the source has ended without an error. */
  bytes: Bytes;
  /** How many bytes there are in a file of this size. */
  lengthOf(fileSize: number): number;
}

/** It rejects if the header is damaged or is for none of the identities. Damage further on is thrown by `bytes`. */
export async function decrypt(identities: string[], file: Bytes): Promise<Decrypted> {
  const endOfHeader = (head: Buffer): number =>
    head.includes(MAC_LINE.start) ? head.indexOf(MAC_LINE.start) + MAC_LINE.length : Infinity;
  const { head, from, close } = await peek(
    file,
    (bytes) => bytes.length >= Math.min(endOfHeader(bytes), MOST_HEADER_BYTES) + NONCE,
  );
  const end = endOfHeader(head);
  let key: Buffer;
  try {
    if (end > MOST_HEADER_BYTES || head.length < end + NONCE) throw new Error('The file has no age header.');
    const decrypter = new Decrypter();
    for (const identity of identities) decrypter.addIdentity(identity);
    const fileKey = await decrypter.decryptHeader(new Uint8Array(head.subarray(0, end)));
    key = payloadKey(fileKey, head.subarray(end, end + NONCE));
  } catch (error) {
    await close();
    throw error;
  }
  let chunks = 0;
  const bytes = inChunks(from(end + NONCE), CHUNK + TAG, (chunk, nonce) => {
    // The format allows an empty chunk only as the whole payload.
    if (chunk.length < (chunks++ === 0 ? TAG : TAG + 1)) throw new Error("The file's last chunk is too short.");
    const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG });
    decipher.setAuthTag(chunk.subarray(-TAG));
    return [decipher.update(chunk.subarray(0, -TAG)), decipher.final()];
  });
  return {
    bytes: closing(bytes, close),
    lengthOf(fileSize) {
      const payload = fileSize - end - NONCE;
      return payload - TAG * Math.ceil(payload / (CHUNK + TAG));
    },
  };
}

/** Each chunk's nonce is its number and whether it is the last, so that none can be moved or left off. */
async function* inChunks(source: Bytes, size: number, convert: (chunk: Buffer, nonce: Buffer) => Buffer[]): Bytes {
  let number = 0;
  const nextNonce = (isLast: boolean): Buffer => {
    const nonce = Buffer.alloc(12);
    nonce.writeUIntBE(number++, 5, 6);
    nonce[11] = Number(isLast);
    return nonce;
  };
  let held = Buffer.alloc(0);
  for await (const more of source) {
    held = Buffer.concat([held, more]);
    const converted: Buffer[] = [];
    for (; held.length > size; held = held.subarray(size))
      converted.push(...convert(held.subarray(0, size), nextNonce(false)));
    if (converted.length > 0) yield Buffer.concat(converted);
  }
  yield Buffer.concat(convert(held, nextNonce(true)));
}
