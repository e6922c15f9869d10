import { isHeldBy, type Holder } from '../claims/claim';
import type { Fleet } from '../fleet/fleet';
import { keyOf } from '../kube/object';
import type { Effect } from '../plan/api';
import { effectivePolicy, pathOf } from '../schemas/control-plane';
import type { ControlPlane } from '../schemas/kplane';
import { lifeEffects } from './effects';

/** Whose retained data a new control plane would take up, if there is any at its path. */
export function earlierHolderOf(object: ControlPlane, fleet: Fleet): Holder | undefined {
  const claim = fleet.claims.of(pathOf(object));
  return claim?.seen ? claim.holder : undefined;
}

/** What a create does to data. An empty control plane has none to lose, but one that takes up retained data has. */
export function createEffects(object: ControlPlane, fleet: Fleet): Effect[] {
  const itsClass = fleet.classOf(object);
  const life = lifeEffects(undefined, [object, itsClass]);
  if (!earlierHolderOf(object, fleet)) return life;

  const path = pathOf(object);
  const claim = fleet.claims.of(path);
  const data = { what: 'cluster path', part: 'data', name: path, pin: claim?.claimedAt };
  const note = `It was retained, and ${keyOf(object.metadata)} starts with it.`;
  const effects: Effect[] = life.map((effect) => ({ ...effect, isNew: undefined, pin: path }));
  if (!isHeldBy(claim, fleet.claims.holderFor(object.metadata))) effects.push({ type: 'taken-over', ...data, note });
  if (effectivePolicy(object, itsClass).policy === 'Destroy')
    effects.push({ type: 'erased', ...data, onDeletion: true, note });
  return effects;
}
