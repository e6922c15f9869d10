import { blueprintProblems } from '@/lib/blueprints/check';
import { blueprintEffects } from '@/lib/blueprints/effects';
import { classEffects } from '@/lib/classes/rules';
import { isVisible, type Visibility } from '@/lib/fleet/query';
import { scheduleOutline, schedulesOf, subjectsOf } from '@/lib/fleet/schedules';
import { Trial } from '@/lib/fleet/trial';
import { keyOf } from '@/lib/kube/object';
import type { Effect } from '@/lib/plan/api';
import type { AnyBlueprint } from '@/lib/schemas/blueprint';
import { pathOf } from '@/lib/schemas/control-plane';
import type { ControlPlaneClass } from '@/lib/schemas/kplane';
import { holderOfPath } from '@/lib/snapshots/destroyed';
import type { ContentsJournal } from '@/lib/snapshots/journal';
import { erasedByChange } from '@/lib/snapshots/required';
import type { WriteContext } from '../cluster/cluster';

type Change =
  | { kind: 'class'; previous?: ControlPlaneClass; next: ControlPlaneClass }
  | { kind: 'blueprint'; previous?: AnyBlueprint; next: AnyBlueprint };

export function effectsOfClass(
  opened: WriteContext,
  previous: ControlPlaneClass | undefined,
  next: ControlPlaneClass,
  visibility: Visibility,
): Effect[] {
  return [
    ...classEffects(previous, next, opened.fleet, visibility),
    ...requirementEffects(opened, { kind: 'class', previous, next }, visibility),
  ];
}

export function effectsOfBlueprint(
  opened: WriteContext,
  previous: AnyBlueprint | undefined,
  next: AnyBlueprint,
  visibility: Visibility,
): Effect[] {
  if (blueprintProblems(next).length > 0) return [];
  return [
    ...blueprintEffects(previous, next, opened.fleet, visibility),
    ...requirementEffects(opened, { kind: 'blueprint', previous, next }, visibility),
  ];
}

/**
 * The snapshots that a change to the schedule of a class or a blueprint erases. It names control planes, since in a
 * large fleet the snapshots themselves would change while someone reads the plan.
 */
function requirementEffects({ fleet, services }: WriteContext, change: Change, visibility: Visibility): Effect[] {
  if (scheduleOutline(change.previous) === scheduleOutline(change.next)) return [];
  const after = new Trial(fleet);
  if (change.kind === 'class') after.classes.set(change.next);
  else (change.next.metadata.namespace ? after.blueprints : after.clusterBlueprints).set(change.next);

  const note = 'The new schedule keeps fewer of them, or does not reach as far back.';
  let hidden = 0;
  return subjectsOf(change.next, fleet).flatMap((user): Effect[] => {
    const path = pathOf(user);
    if (holderOfPath(path, fleet) !== user) return [];
    const journals = (): ContentsJournal[] => services.snapshots.on(path);
    if (erasedByChange(schedulesOf(user, fleet), schedulesOf(user, after), journals, Date.now()).length === 0)
      return [];
    const subject = isVisible(visibility, user.metadata.namespace)
      ? { what: 'control plane', name: keyOf(user.metadata) }
      : { what: 'hidden control plane', name: `number ${++hidden}` };
    return [{ type: 'erased', ...subject, part: 'older scheduled snapshots', pin: user.metadata.uid, note }];
  });
}
