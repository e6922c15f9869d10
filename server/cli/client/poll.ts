import { AppError, isAppError } from '@/lib/errors';
import { sleep } from '../../process/timing';
import { progress } from '../output';

/** Soon at first, since most jobs take under a second. */
const PAUSE_MS = { first: 50, longest: 500 };

export interface Waiting {
  wait?: boolean;
  /** In seconds. */
  timeout: number;
}

interface Poll<T> {
  subject: string;
  /** Completes "until the subject is". */
  goal: string;
  timeout: number;
  page: string;
  look(): Promise<T>;
  /** A sentence on how far it has got, or undefined once it is there. */
  stateOf(found: T): string | undefined;
}

/** Shows progress until the goal is reached. A short outage does not end the wait. */
export async function poll<T>({ subject, goal, timeout, page, look, stateOf }: Poll<T>): Promise<T> {
  const began = Date.now();
  try {
    for (let pause = PAUSE_MS.first; ; pause = Math.min(PAUSE_MS.longest, pause * 1.2)) {
      let state: string | undefined;
      try {
        const found = await look();
        state = stateOf(found);
        if (state === undefined) return found;
      } catch (error) {
        if (!isAppError(error, 'Unavailable', 'TooManyRequests')) throw error;
        state = error.message;
      }
      const seconds = Math.floor((Date.now() - began) / 1000);
      if (seconds >= timeout)
        throw new AppError('Unavailable', `${subject} is not ${goal} after ${timeout} s. ${state} See ${page}`);
      progress(`Waiting until ${subject} is ${goal}, ${seconds} s. ${state}`);
      await sleep(pause);
    }
  } finally {
    progress('');
  }
}
