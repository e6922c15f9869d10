import { drift } from '@/lib/migration/compare';
import type { TenantObject } from '@/lib/migration/layout';
import { changedMeanwhile } from './errors';
import { readTenantObjects } from './reads';
import type { Run } from './run';
import { isProbe } from './steps/collector';

export async function readConcerned(run: Run): Promise<TenantObject[]> {
  const live = (await readTenantObjects(run.client)).filter((object) => !isProbe(object));
  return run.procedure.concerned(live, run.transition);
}

/** Refuses to go on over anything that the backup does not hold, since it would be lost. */
export async function requireNoDrift(run: Run, live?: TenantObject[]): Promise<void> {
  const { from, to } = run.transition;
  const { standing, restored, direction } = run.journal;
  const settled = standing === 'after' && direction === 'back';
  // A rollback of a finished migration starts from `from`, so that is the side which has to be whole.
  const changes = drift(live ?? (await readConcerned(run)), settled ? { from: to, to: from } : { from, to }, {
    complete: settled && !restored,
    pinned: run.procedure.pinsPolicy && !settled,
  });
  if (changes.length > 0) throw changedMeanwhile(changes);
}
