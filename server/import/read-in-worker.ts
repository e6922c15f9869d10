import { once } from 'node:events';
import { createRequire } from 'node:module';
import { Worker } from 'node:worker_threads';
import pLimit from 'p-limit';
import { AppError } from '@/lib/errors';
import type { Manifest } from '@/lib/import/read';

const LIMITS = { seconds: 30, megabytes: 256 };
/** For the whole process, since its memory is what the limit protects. */
const inTurn = pLimit(1);

type Answer = { manifests: Manifest[] } | { refusal: ConstructorParameters<typeof AppError> };

/** Reads a file off the event loop, so that no file can stall or end the process. */
export function readManifestsInWorker(bytes: Uint8Array, { seconds, megabytes } = LIMITS): Promise<Manifest[]> {
  return inTurn(async () => {
    const entry = createRequire(import.meta.url).resolve('#import-worker');
    const worker = new Worker(entry, { workerData: bytes, resourceLimits: { maxOldGenerationSizeMb: megabytes } });
    // One that runs out of memory after its time is up has nobody else listening.
    worker.on('error', () => undefined);
    try {
      const [answer] = (await once(worker, 'message', { signal: AbortSignal.timeout(seconds * 1000) })) as [Answer];
      if ('refusal' in answer) throw new AppError(...answer.refusal);
      return answer.manifests;
    } catch (error) {
      const exceeded = { ABORT_ERR: `${seconds} s`, ERR_WORKER_OUT_OF_MEMORY: `${megabytes} MB of memory` }[
        (error as { code: string }).code
      ];
      throw exceeded
        ? new AppError('TooLarge', `Reading the file takes more than ${exceeded}. Import it in parts.`)
        : error;
    } finally {
      await worker.terminate();
    }
  });
}
