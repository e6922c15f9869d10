import { pipeline, Readable } from 'node:stream';
import { promisify } from 'node:util';
import { constants, createGunzip, deflateRawSync, gzip as gzipWithCallback } from 'node:zlib';
import type { Bytes } from '../../process/bytes';

/** Each chunk costs a trip to the thread pool, and with zlib's own size those took longer than the compression. */
const CHUNK_BYTES = 256 * 1024;
const BLOCK = { characters: 512 * 1024, atOnce: 2 };
const SAMPLE = { pieces: 4, bytes: 6 * 1024 };
/** How many times larger a block may be for not being searched for repeats. */
const WORTH_SEARCHING = 1.25;

const gzipWhole = promisify(gzipWithCallback);

/**
 * Each block is a gzip member of its own, which `gunzip` reads as one file. So blocks are packed side by side, and each
 * in the way that suits it.
 */
export async function* gzip(text: AsyncIterable<string>): Bytes {
  const packing: Promise<Buffer>[] = [];
  let block = '';
  const pack = (): void => {
    const bytes = Buffer.from(block);
    const packed = gzipWhole(bytes, { level: 1, strategy: strategyFor(bytes), chunkSize: 4 * CHUNK_BYTES });
    // It may fail before anyone waits for it.
    packed.catch(() => undefined);
    packing.push(packed);
    block = '';
  };
  for await (const piece of text) {
    block += piece;
    if (block.length >= BLOCK.characters) pack();
    for (const packed of packing.splice(0, packing.length - BLOCK.atOnce)) yield await packed;
  }
  pack();
  for (const packed of packing) yield await packed;
}

/**
 * In keys, certificates and Helm's releases, zlib spends three quarters of its time looking for repeats and finds next
 * to none. A sample shows whether this block is like that.
 */
function strategyFor(block: Buffer): number {
  const { Z_DEFAULT_STRATEGY, Z_HUFFMAN_ONLY } = constants;
  const step = Math.floor(block.length / SAMPLE.pieces);
  if (step < 4 * SAMPLE.bytes) return Z_DEFAULT_STRATEGY;
  const sample = Buffer.concat(
    Array.from({ length: SAMPLE.pieces }, (_, index) => block.subarray(index * step, index * step + SAMPLE.bytes)),
  );
  const sizeWith = (strategy: number): number => deflateRawSync(sample, { level: 1, strategy }).length;
  return sizeWith(Z_HUFFMAN_ONLY) > WORTH_SEARCHING * sizeWith(Z_DEFAULT_STRATEGY)
    ? Z_DEFAULT_STRATEGY
    : Z_HUFFMAN_ONLY;
}

export function gunzip(zipped: Bytes): Readable {
  // Whoever reads the last stream hears of the error.
  return pipeline(
    Readable.from(zipped, { objectMode: false }),
    createGunzip({ chunkSize: CHUNK_BYTES }),
    () => undefined,
  );
}
