import { inItsLife, isNew, type Situation } from '../controllers/rules';
import { isErasing } from '../plan/words';
import { dataSince, isEmpty, startEffects, type Contents } from './contents';

/** Whether the first start needs no owner. `movedAt` is when a migration last worked on the control plane's path. */
export function startsUnasked(situation: Situation, contents: Contents, now: number, movedAt?: string): boolean {
  const effects = startEffects(contents);
  if (contents.unlisted.length > 0 || effects.some(isErasing)) return false;
  if (isEmpty(contents)) return true;
  // A migration makes the objects of an old control plane again.
  if (!isNew(situation, now) || inItsLife(situation, movedAt)) return false;
  // One that began empty may already hold its add-ons, with their CronJobs.
  const beganEmpty = inItsLife(situation, dataSince(contents)) > 0 && !inItsLife(situation, situation.filledAt);
  return beganEmpty || effects.length === 0;
}
