import { deletionEffects, lifeEffects, ownsItsData } from '@/lib/control-planes/effects';
import { keyOf } from '@/lib/kube/object';
import type { Effect } from '@/lib/plan/api';
import { pathOf, policyOf } from '@/lib/schemas/control-plane';
import type { ControlPlane } from '@/lib/schemas/kplane';
import { scheduleOf } from '@/lib/schemas/lifetime';
import { keptUntil } from '@/lib/snapshots/destroyed';
import { snapshotErasures } from '@/lib/snapshots/effects';
import { isSnapshot } from '@/lib/snapshots/journal';
import { outdatedJobs } from '@/lib/snapshots/retention';
import type { WriteContext } from '../cluster/cluster';

/** What an edit does to a control plane's life, and the snapshots that a schedule which keeps fewer of them erases. */
export function effectsOfEdit({ fleet, services }: WriteContext, previous: ControlPlane, next: ControlPlane): Effect[] {
  const life = lifeEffects(previous, next, fleet);
  const [kept = Infinity, keeps = Infinity] = [previous, next].map((each) => scheduleOf(each)?.keep);
  if (keeps >= kept || !ownsItsData(previous, fleet)) return life;

  const [journals, now] = [services.snapshots.on(pathOf(previous)), Date.now()];
  const outdatedAlready = outdatedJobs(journals, { isDestroyed: false, keep: kept, now });
  const outdated = outdatedJobs(journals, { isDestroyed: false, keep: keeps, now }).filter(isSnapshot);
  const pushedOut = outdated.filter((each) => !outdatedAlready.includes(each));
  return [...life, ...snapshotErasures(pushedOut, [])];
}

/** What a deletion does to a control plane's data and to its snapshots. */
export function effectsOfDeletion(
  { fleet, services }: WriteContext,
  controlPlane: ControlPlane,
  eraseSnapshots = false,
): Effect[] {
  const snapshots = services.snapshots;
  const effects = deletionEffects(controlPlane, fleet);
  if (!ownsItsData(controlPlane, fleet)) return effects;
  const existing = snapshots.keptOn(pathOf(controlPlane));
  if (eraseSnapshots) return [...effects, ...snapshotErasures(existing, [])];
  if (!snapshots.isOn && existing.length === 0) return effects;

  // This is said even if there is none yet, since one may be taken before the deletion is confirmed.
  const { metadata } = controlPlane;
  const policy = policyOf(controlPlane, fleet);
  const kept: Effect = {
    type: 'kept',
    what: 'control plane',
    part: 'snapshots',
    name: keyOf(metadata),
    pin: metadata.uid,
  };
  const note =
    existing.length > 0
      ? undefined
      : `There are none so far${policy === 'Destroy' ? ', so nothing can be recovered unless one is taken first' : ''}.`;
  return [...effects, { ...kept, at: policy === 'Destroy' ? keptUntil({}) : undefined, note }];
}
