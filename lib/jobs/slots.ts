/** A job that the leader runs, or is going to. */
export interface Contender {
  clusterPath: string;
  tenant: string;
  organisation: string;
  /** A schedule asked for it. Such jobs have slots of their own, so that they never hold up a person's. */
  isScheduled?: boolean;
}

/** How many jobs run at once while all of them are quick. */
const SLOTS = 4;
/** A job that has run for this long is slow, and gives its slot up to any tenant that has nothing running. */
export const SLOW_AFTER_MS = 5_000;
/** Slow jobs still use memory and sockets, so these limits count them too. */
export const MOST_RUNNING = { all: 16, organisation: 8, tenant: 2 };

/**
 * The job to start now, if there is one. `waiting` has the oldest first. The organisation with the fewest jobs running
 * goes first, and within it the tenant with the fewest, so a long queue delays only the tenant that it belongs to.
 */
export function nextToStart<Job extends Contender>(
  waiting: Job[],
  running: (Contender & { runningMs: number })[],
): Job | undefined {
  if (running.length >= MOST_RUNNING.all) return undefined;
  const free = waiting.filter((job) => !running.some(({ clusterPath }) => clusterPath === job.clusterPath));
  const nextAmong = (areScheduled: boolean): Job | undefined => {
    const isAmong = ({ isScheduled = false }: Contender): boolean => isScheduled === areScheduled;
    return fairest(free.filter(isAmong), running.filter(isAmong));
  };
  return nextAmong(false) ?? nextAmong(true);
}

function fairest<Job extends Contender>(
  waiting: Job[],
  running: (Contender & { runningMs: number })[],
): Job | undefined {
  if (running.filter(({ runningMs }) => runningMs < SLOW_AFTER_MS).length >= SLOTS) return undefined;

  const sharing = (job: Job, key: keyof Contender): number => running.filter((each) => each[key] === job[key]).length;
  let best: { job: Job; rank: number } | undefined;
  for (const job of waiting) {
    const [ofOrganisation, ofTenant] = [sharing(job, 'organisation'), sharing(job, 'tenant')];
    if (ofOrganisation >= MOST_RUNNING.organisation || ofTenant >= MOST_RUNNING.tenant) continue;
    if (ofTenant > 0 && running.length >= SLOTS) continue;
    const rank = ofOrganisation * MOST_RUNNING.tenant + ofTenant;
    if (!best || rank < best.rank) best = { job, rank };
  }
  return best?.job;
}
