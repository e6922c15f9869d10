import { keyOf } from '@/lib/kube/object';
import { guardChecks } from '@/lib/migration/checks/guards';
import { drift } from '@/lib/migration/compare';
import { describeIssue, judge, listSome } from '@/lib/migration/issue';
import { byId, idOf, isRegistration, type TenantObject, type Transition } from '@/lib/migration/layout';
import { isProbe } from './steps/collector';
import { refusal } from './errors';
import { readTenantObjects } from './reads';
import type { Run } from './run';
import { takeSurvey } from './survey';

/** The live objects that are this run's business: all of them for a change of scope, and a few for a move. */
export async function readConcerned(run: Run): Promise<TenantObject[]> {
  const live = (await readTenantObjects(run.client)).filter((object) => !isProbe(object));
  return run.isFrozen ? live : live.filter(concerns(run.transition));
}

function concerns({ from, to }: Transition): (object: TenantObject) => boolean {
  const known = byId([...from.objects, ...to.objects]);
  const moving = new Set(from.claims.map(({ holder }) => keyOf(holder)));
  return (object) =>
    known.has(idOf(object)) ||
    (isRegistration(object) && moving.has(keyOf({ ...object.metadata, name: object.spec.controlPlaneRef.name ?? '' })));
}

/** Refuses to go on over anything that the backup does not hold, since it would be lost. */
export async function requireNoDrift(run: Run, live?: TenantObject[]): Promise<void> {
  const { from, to } = run.transition;
  const { standing, restored, direction } = run.journal;
  const settled = standing === 'after' && direction === 'back';
  // A rollback of a finished migration starts from `from`, so that is the side which has to be whole.
  const changes = drift(live ?? (await readConcerned(run)), settled ? { from: to, to: from } : { from, to }, {
    complete: settled && !restored,
    pinned: !run.isFrozen && !settled,
  });
  if (changes.length > 0)
    throw refusal(`Going on would lose what was done since the backup: ${listSome(changes)}. Undo that first.`);

  if (!settled || run.isFrozen) return;
  // The place that a moved control plane left may since have been given to another.
  const { blockers } = judge(guardChecks(await takeSurvey(run.client, 'move', run.admin.naming), { from, to }));
  if (blockers.length > 0) throw refusal(blockers.map(describeIssue).join(' '));
}
