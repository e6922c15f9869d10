/** A job that the leader runs, or is going to. */
export interface Contender {
  clusterPath: string;
  tenant: string;
  organisation: string;
}

/** How many jobs run at once while all of them are quick. */
export const SLOTS = 4;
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
  const quick = running.filter(({ runningMs }) => runningMs < SLOW_AFTER_MS);
  if (running.length >= MOST_RUNNING.all || quick.length >= SLOTS) return undefined;

  const sharing = (job: Job, key: keyof Contender): number => running.filter((each) => each[key] === job[key]).length;
  let best: { job: Job; rank: number } | undefined;
  for (const job of waiting) {
    const [ofOrganisation, ofTenant] = [sharing(job, 'organisation'), sharing(job, 'tenant')];
    if (sharing(job, 'clusterPath') > 0) continue;
    if (ofOrganisation >= MOST_RUNNING.organisation || ofTenant >= MOST_RUNNING.tenant) continue;
    if (ofTenant > 0 && running.length >= SLOTS) continue;
    const rank = ofOrganisation * MOST_RUNNING.tenant + ofTenant;
    if (!best || rank < best.rank) best = { job, rank };
  }
  return best?.job;
}
