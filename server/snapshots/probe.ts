import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf } from '@/lib/errors';
import { ALTERED, type ProbeStep, type StoreReport } from '@/lib/status/store';
import { log } from '../process/log';
import { sleep } from '../process/timing';
import { openStore } from './storage/open';
import { codeOf, isMissing, type FileStore } from './storage/store';

const PREFIX = '_probes/';
const PATIENCE_MS = 10_000;
/** Under Object Lock every file that is written stays, so such a bucket is seldom given one. */
const WRITE_EVERY_MS = { usual: 60_000, kept: 86_400_000 };

/** Tries the store for Status and `doctor`, when they ask. Its file holds only its own name, so it needs no key. */
export class StoreProbe {
  private store?: Promise<FileStore>;
  private running?: Promise<void>;
  private step: ProbeStep = 'list';
  /** A file that was written and not deleted. The next try goes on with it, so that they do not pile up. */
  private left?: string;
  private passed?: { at: number; keepsVersions: boolean };

  constructor(
    private readonly place: string,
    private readonly mayWrite: boolean,
  ) {}

  async report(): Promise<StoreReport> {
    this.running ??= this.run().finally(() => (this.running = undefined));
    const waiting = new AbortController();
    const code = await Promise.race([
      this.running.then(
        () => undefined,
        (error: unknown) => {
          log.warn('the snapshot store failed its check', { code: codeOf(error), cause: messageOf(error) });
          return codeOf(error);
        },
      ),
      sleep(PATIENCE_MS, waiting.signal).then(() => 'TimeoutError'),
    ]);
    waiting.abort();
    const { place, passed, step } = this;
    if (code) return { place, fault: { step, code } };
    return { place, triedAt: passed && new Date(passed.at).toISOString(), keepsVersions: passed?.keepsVersions };
  }

  private async run(): Promise<void> {
    const store = await (this.store ??= openStore(this.place));
    const { at = 0, keepsVersions } = this.passed ?? {};
    if (this.mayWrite && Date.now() - at > WRITE_EVERY_MS[keepsVersions ? 'kept' : 'usual']) await this.tryFile(store);
    // This leaves nothing behind, so it is what shows each time that the store still answers.
    this.step = 'list';
    const files = store.list(PREFIX)[Symbol.asyncIterator]();
    await files.next();
    await files.return?.();
  }

  private async tryFile(store: FileStore): Promise<void> {
    const key = this.left ?? PREFIX + randomUUID();
    this.step = 'write';
    if (!this.left) await store.put(key, Readable.from([Buffer.from(key)]));
    this.left = key;
    this.step = 'read';
    const found = await text(Readable.from(store.get(key))).catch((error: unknown) => {
      if (isMissing(error)) this.left = undefined;
      throw error;
    });
    this.step = 'delete';
    const isErased = await store.remove(key);
    this.left = undefined;
    this.step = 'read';
    if (found !== key) throw Object.assign(new Error('The file came back with other contents.'), { code: ALTERED });
    this.passed = { at: Date.now(), keepsVersions: !isErased };
  }
}
