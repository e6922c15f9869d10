import { AppError, isAppError } from '@/lib/errors';
import type { KubeClient } from '../../kube/client';
import { isKubeError, isOutage } from '../../kube/errors';
import { backoff, sleep } from '../../process/timing';

/** Long enough for an API server to restart. */
const OUTAGE_TOLERATED_MS = 120_000;
const MAX_BACKOFF_MS = 2_000;

/** The cluster has not caught up yet. The engine repeats the step. */
export function notYet(message: string): AppError {
  return new AppError('Unavailable', message);
}

export async function retryThroughOutage(
  client: KubeClient,
  signal: AbortSignal,
  attempt: () => Promise<void>,
): Promise<void> {
  let deadline: number | undefined;
  let wasReady = false;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      deadline ??= Date.now() + OUTAGE_TOLERATED_MS;
      const isTransient = isOutage(error) || isAppError(error, 'Unavailable');
      // An API server forbids everything until it has read its roles, so a refusal counts only if it was ready.
      const isFinal = !isTransient && (wasReady || !isKubeError(error));
      if (isFinal || Date.now() > deadline || signal.aborted) throw error;
      await sleep(backoff(failures, MAX_BACKOFF_MS), signal);
      wasReady = await client.isReady();
    }
  }
}
