import { setMaxListeners } from 'node:events';
import { messageOf } from '@/lib/errors';
import { log } from '../log';

export interface Lifetime {
  /** Aborts on SIGINT, SIGTERM or SIGHUP. */
  signal: AbortSignal;
  interrupted: Promise<void>;
  /** Registers something to do on the way out. The last registered runs first. */
  defer(cleanUp: () => unknown): void;
}

/** Runs a long-lived command and then its clean-ups, however it ends. A second signal skips them. */
export async function withLifetime(run: (lifetime: Lifetime) => Promise<void>): Promise<void> {
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const cleanUps: (() => unknown)[] = [];
  let firstSignalAt = 0;

  const interrupted = new Promise<void>((resolve) => {
    for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
      process.on(name, () => {
        // Under npm one Ctrl-C arrives twice: from the terminal, and passed on.
        if (firstSignalAt && Date.now() - firstSignalAt > 1000) process.exit(130);
        firstSignalAt ||= Date.now();
        controller.abort();
        resolve();
      });
    }
  });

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
