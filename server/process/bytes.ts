export type Bytes = AsyncIterable<Uint8Array>;

export interface Peeked {
  head: Buffer;
  /** The source's bytes from this place in `head` on. Leaving a loop over them closes the source. */
  from(offset: number): Bytes;
  /** For a caller that will not read on. */
  close(): Promise<void>;
}

/** Reads the first bytes of a source, until `isEnough` holds for them or the source ends. */
export async function peek(source: Bytes, isEnough: (head: Buffer) => boolean): Promise<Peeked> {
  const iterator = source[Symbol.asyncIterator]();
  let head = Buffer.alloc(0);
  while (!isEnough(head)) {
    const next = await iterator.next();
    if (next.done) break;
    head = Buffer.concat([head, next.value]);
  }
  const close = async (): Promise<void> => void (await iterator.return?.());
  async function* from(offset: number): Bytes {
    try {
      yield head.subarray(offset);
      for (let next = await iterator.next(); !next.done; next = await iterator.next()) yield next.value;
    } finally {
      await close();
    }
  }
  return { head, from, close };
}

/** Calls `close` when the reader leaves, even before its first read, when a generator's `finally` would not run. */
export function closing(source: Bytes, close: () => Promise<void>): Bytes {
  const iterator = source[Symbol.asyncIterator]();
  const leave = async (): Promise<IteratorResult<Uint8Array>> => {
    await iterator.return?.();
    await close();
    return { done: true, value: undefined };
  };
  return { [Symbol.asyncIterator]: () => ({ next: () => iterator.next(), return: leave }) };
}

/** Passes bytes on, and throws in place of the chunk that would take them past the limit. */
export async function* atMost(limit: number, source: Bytes, refusal: () => Error): Bytes {
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > limit) throw refusal();
    yield chunk;
  }
}

/** Passes bytes on, and throws the signal's reason as soon as it aborts, even while the source is silent. */
export async function* untilAborted(signal: AbortSignal, source: Bytes): Bytes {
  const iterator = source[Symbol.asyncIterator]();
  // `Promise.race` with one lasting promise would keep every chunk in memory.
  let interrupt: ((reason: unknown) => void) | undefined;
  const abort = (): void => interrupt?.(signal.reason);
  signal.addEventListener('abort', abort);
  try {
    for (;;) {
      signal.throwIfAborted();
      const next = await new Promise<IteratorResult<Uint8Array>>((resolve, reject) => {
        interrupt = reject;
        iterator.next().then(resolve, reject);
      });
      if (next.done) return;
      yield next.value;
    }
  } finally {
    signal.removeEventListener('abort', abort);
    iterator.return?.().catch(() => undefined);
  }
}
