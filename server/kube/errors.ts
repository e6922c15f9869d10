import { backoff, sleep } from '../process/timing';

/** Whose rights a call used. A refusal of the service identity is Planedeck's fault, never the user's. */
export type Principal = 'service' | 'user';

interface Status {
  reason?: string;
  message?: string;
  details?: { causes?: { field?: string }[] };
}

export class KubeError extends Error {
  override readonly name = 'KubeError';
  readonly reason: string;
  readonly field: string | undefined;

  constructor(
    readonly principal: Principal,
    /** 0 when no answer came, so a write may or may not have happened. */
    readonly status: number,
    body: Status,
    readonly retryAfterMs?: number,
  ) {
    super(body.message ?? `The API server answered ${status}.`);
    this.reason = body.reason ?? '';
    this.field = body.details?.causes?.[0]?.field;
  }
}

export function isKubeError(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && (statuses.length === 0 || statuses.includes(error.status));
}

/** No answer, or one that says only to try later. */
export function isOutage(error: unknown): error is KubeError {
  return isKubeError(error) && (error.status === 0 || error.status === 429 || error.status >= 500);
}

/** For `.catch`: turns the given statuses into undefined, and throws the rest. */
export function ignoring(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (isKubeError(error, ...statuses)) return undefined;
    throw error;
  };
}

/** Repeats a read-modify-write for as long as someone else writes first. */
export async function retryOnConflict<T>(attempt: () => Promise<T>, { attempts = 5, pauses = false } = {}): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isKubeError(error, 409) || tries === attempts) throw error;
      if (pauses) await sleep(backoff(0, 20 * tries));
    }
  }
}

/** The same for one object that every replica writes, where losing several times in a row is normal. */
export function retryPatiently<T>(attempt: () => Promise<T>): Promise<T> {
  return retryOnConflict(attempt, { attempts: 25, pauses: true });
}
