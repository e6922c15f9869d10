import { setMaxListeners } from 'node:events';
import type { FleetWatch } from '../cluster/fleet-watch';
import { waitUntil } from '../process/timing';

const LOAD_TIMEOUT_MS = 10 * 60_000;

/** For a command that looks at the fleet once: loads it, does the work, and lets go. */
export async function whileWatching<T>({ watches }: FleetWatch, work: () => Promise<T>): Promise<T> {
  const life = new AbortController();
  setMaxListeners(0, life.signal);
  const watching = watches.run(life.signal);
  try {
    await waitUntil('the fleet to load', () => !watches.isStale, { timeoutMs: LOAD_TIMEOUT_MS });
    return await work();
  } finally {
    life.abort();
    await watching;
  }
}
