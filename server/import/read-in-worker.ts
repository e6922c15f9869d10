import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import pLimit, { type LimitFunction } from 'p-limit';
import type { AddonObject } from '@/lib/addons/objects';
import type { AddonSource } from '@/lib/addons/read';
import { AppError, clientGone } from '@/lib/errors';
import type { Manifest } from '@/lib/import/api';
import { childOf } from '../process/timing';

/** For the whole process, since its memory is what these protect. A small file does not wait for a large one. */
const [smallInTurn, largeInTurn, addonsInTurn] = [pLimit(1), pLimit(1), pLimit(1)];

export const isLargeFile = (bytes: Uint8Array): boolean => bytes.length > 100_000;

interface Options {
  seconds?: number;
  megabytes?: number;
  signal?: AbortSignal;
}

type Answer<Result> = { result: Result } | { refusal: ConstructorParameters<typeof AppError> };

/** Reads a file off the event loop, so that no file can stall or end the process. */
export function readManifestsInWorker(bytes: Uint8Array, options: Options = {}): Promise<Manifest[]> {
  return readInWorker(bytes, isLargeFile(bytes) ? largeInTurn : smallInTurn, 'Import it in parts.', options);
}

/** Add-ons take turns among themselves, so that no tenant's import waits for one. */
export function readAddonInWorker(source: AddonSource, signal?: AbortSignal): Promise<AddonObject[]> {
  const advice = 'Put "---" between its objects, or divide them between two add-ons.';
  return readInWorker(source, addonsInTurn, advice, { seconds: 120, signal });
}

function readInWorker<Result>(
  input: Uint8Array | AddonSource,
  inTurn: LimitFunction,
  advice: string,
  { seconds = 60, megabytes = 256, signal }: Options,
): Promise<Result> {
  return inTurn(async () => {
    if (signal?.aborted) throw clientGone();
    const patience = childOf(signal ?? new AbortController().signal);
    const timer = setTimeout(() => patience.abort(), seconds * 1000);
    const entry = createRequire(import.meta.url).resolve('#import-worker');
    const worker = new Worker(entry, { workerData: input, resourceLimits: { maxOldGenerationSizeMb: megabytes } });
    // One that runs out of memory after its time is up has nobody else listening.
    worker.on('error', () => undefined);
    try {
      const [answer] = (await once(worker, 'message', patience)) as [Answer<Result>];
      if ('refusal' in answer) throw new AppError(...answer.refusal);
      return answer.result;
    } catch (error) {
      if (signal?.aborted) throw clientGone();
      const limits = { ABORT_ERR: `${seconds} s`, ERR_WORKER_OUT_OF_MEMORY: `${megabytes} MB of memory` };
      const exceeded = limits[(error as { code: keyof typeof limits }).code];
      if (!exceeded) throw error;
      throw new AppError('TooLarge', `Reading the file takes more than ${exceeded}. ${advice}`);
    } finally {
      clearTimeout(timer);
      await worker.terminate();
    }
  });
}
