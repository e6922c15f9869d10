import { createCipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { buffer } from 'node:stream/consumers';
import {
  Decrypter,
  Encrypter,
  generateHybridIdentity,
  generateX25519Identity,
  identityToRecipient,
} from 'age-encryption';
import { expect, test } from 'vitest';
import { decrypt, encrypt } from './age';

const identity = await generateX25519Identity();
const recipient = await identityToRecipient(identity);

async function* inPieces(bytes: Uint8Array, size = 10_007): AsyncIterable<Uint8Array> {
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}
const opened = async (file: Uint8Array, key = identity): Promise<Buffer> =>
  buffer((await decrypt([key], inPieces(file))).bytes);

test.each([0, 1, 65_535, 65_536, 65_537, 131_072, 300_000])(
  'the library and Planedeck open each other’s file of %i bytes',
  async (size) => {
    const plain = randomBytes(size);
    const decrypter = new Decrypter();
    decrypter.addIdentity(identity);
    const ours = await buffer(encrypt(recipient, inPieces(plain)));
    expect(plain.equals(await decrypter.decrypt(new Uint8Array(ours)))).toBe(true);

    const encrypter = new Encrypter();
    encrypter.addRecipient(recipient);
    const theirs = await encrypter.encrypt(new Uint8Array(plain));
    const { bytes, lengthOf } = await decrypt([identity], inPieces(theirs, size < 2 ? 1 : undefined));
    expect([plain.equals(await buffer(bytes)), lengthOf(theirs.length)]).toEqual([true, size]);
  },
);

test('a post-quantum key works, and another key does not', async () => {
  const hybrid = await generateHybridIdentity();
  const file = await buffer(encrypt(await identityToRecipient(hybrid), inPieces(Buffer.from('text'))));
  expect(String(await opened(file, hybrid))).toBe('text');
  await expect(opened(file)).rejects.toThrow('no identity matched');
});

test('a file that was cut, lengthened or changed does not open', async () => {
  const file = await buffer(encrypt(recipient, inPieces(randomBytes(2 * 65_536 + 5))));
  const flipped = (at: number): Uint8Array => file.map((byte, index) => (index === at ? byte ^ 1 : byte));
  const cuts = [0, 50, 170, -1, -16, -21, -21 - 65_552].map((end) => file.subarray(0, end));
  for (const damaged of [...cuts, Buffer.concat([file, Buffer.of(0)]), ...[40, 175, 70_000].map(flipped)])
    await expect(opened(damaged)).rejects.toThrow();
});

test('an empty last chunk after a full one does not open, although its tag is right', async () => {
  const start = (await buffer(encrypt(recipient, inPieces(Buffer.of())))).subarray(0, -16);
  const decrypter = new Decrypter();
  decrypter.addIdentity(identity);
  const fileKey = await decrypter.decryptHeader(new Uint8Array(start.subarray(0, -16)));
  const key = Buffer.from(hkdfSync('sha256', fileKey, start.subarray(-16), 'payload', 32));
  const chunk = (size: number, number: number, last: number): Buffer => {
    const nonce = Buffer.concat([Buffer.alloc(10), Buffer.of(number, last)]);
    const cipher = createCipheriv('chacha20-poly1305', key, nonce, { authTagLength: 16 });
    return Buffer.concat([cipher.update(Buffer.alloc(size)), cipher.final(), cipher.getAuthTag()]);
  };
  const endingIn = (size: number): Buffer => Buffer.concat([start, chunk(65_536, 0, 0), chunk(size, 1, 1)]);
  expect((await opened(endingIn(1))).length).toBe(65_537);
  await expect(opened(endingIn(0))).rejects.toThrow('too short');
});
