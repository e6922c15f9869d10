import { setMaxListeners } from 'node:events';
import { messageOf } from '@/lib/errors';
import { log } from '../process/log';

export interface Lifetime {
  /** Aborts on SIGINT, SIGTERM or SIGHUP. */
  signal: AbortSignal;
  interrupted: Promise<void>;
  /** Registers something to do on the way out. The last registered runs first. */
  defer(cleanUp: () => unknown): void;
}

/** Aborts the controller on the first SIGINT, SIGTERM or SIGHUP. A second ends the process. */
export function abortOnInterrupt(controller: AbortController): void {
  let firstSignalAt = 0;
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      // Under npm one Ctrl-C arrives twice: from the terminal, and passed on.
      if (firstSignalAt && Date.now() - firstSignalAt > 1000) process.exit(130);
      firstSignalAt ||= Date.now();
      controller.abort();
    });
  }
}

/** Runs a long-lived command and then its clean-ups, however it ends. A second signal skips them. */
export async function withLifetime(run: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const cleanUps: (() => unknown)[] = [];
  const interrupted = new Promise<void>((resolve) => signal.addEventListener('abort', () => resolve()));
  abortOnInterrupt(controller);

  try {
    await run({ signal, interrupted, defer: (cleanUp) => cleanUps.unshift(cleanUp) });
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    for (const cleanUp of cleanUps) {
      await Promise.resolve()
        .then(cleanUp)
        .catch((error: unknown) => log.warn('cannot stop cleanly', { cause: messageOf(error) }));
    }
  }
}
