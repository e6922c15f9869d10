import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { AppError, clientGone } from '@/lib/errors';
import type { Manifest } from '@/lib/import/api';
import { childOf } from '../process/timing';

/** For the whole process, since its memory is what these protect. A small file does not wait for a large one. */
const [smallInTurn, largeInTurn] = [pLimit(1), pLimit(1)];

export const isLargeFile = (bytes: Uint8Array): boolean => bytes.length > 100_000;

interface Options {
  seconds?: number;
  megabytes?: number;
  signal?: AbortSignal;
}

type Answer = { manifests: Manifest[] } | { refusal: ConstructorParameters<typeof AppError> };

/** Reads a file off the event loop, so that no file can stall or end the process. */
export function readManifestsInWorker(
  bytes: Uint8Array,
  { seconds = 60, megabytes = 256, signal }: Options = {},
): Promise<Manifest[]> {
  return (isLargeFile(bytes) ? largeInTurn : smallInTurn)(async () => {
    if (signal?.aborted) throw clientGone();
    const patience = childOf(signal ?? new AbortController().signal);
    const timer = setTimeout(() => patience.abort(), seconds * 1000);
    const entry = createRequire(import.meta.url).resolve('#import-worker');
    const worker = new Worker(entry, { workerData: bytes, resourceLimits: { maxOldGenerationSizeMb: megabytes } });
    // One that runs out of memory after its time is up has nobody else listening.
    worker.on('error', () => undefined);
    try {
      const [answer] = (await once(worker, 'message', patience)) as [Answer];
      if ('refusal' in answer) throw new AppError(...answer.refusal);
      return answer.manifests;
    } catch (error) {
      if (signal?.aborted) throw clientGone();
      const limits = { ABORT_ERR: `${seconds} s`, ERR_WORKER_OUT_OF_MEMORY: `${megabytes} MB of memory` };
      const exceeded = limits[(error as { code: keyof typeof limits }).code];
      if (!exceeded) throw error;
      throw new AppError('TooLarge', `Reading the file takes more than ${exceeded}. Import it in parts.`);
    } finally {
      clearTimeout(timer);
      await worker.terminate();
    }
  });
}
