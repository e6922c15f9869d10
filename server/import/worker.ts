import { parentPort, workerData } from 'node:worker_threads';
import { readAddon, type AddonSource } from '@/lib/addons/read';
import { isAppError } from '@/lib/errors';
import { readManifests } from '@/lib/import/read';

/* The entry of a worker thread, bundled by itself. An error loses its class on the way, so it is sent as its parts. */
try {
  const input = workerData as Uint8Array | AddonSource;
  parentPort?.postMessage({ result: 'files' in input ? readAddon(input) : readManifests(input) });
} catch (error) {
  if (!isAppError(error)) throw error;
  parentPort?.postMessage({ refusal: [error.code, error.message, error.details] });
}
