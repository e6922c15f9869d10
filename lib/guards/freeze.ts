import type { Fleet } from '../fleet/fleet';
import type { KubeObject } from '../kube/object';
import { plural } from '../numbers';
import { frozenMessage } from '../schemas/freeze';
import type { ControlPlane } from '../schemas/kplane';
import { problem, type Problem } from './problem';

/** `consequence` follows "so", as in "it cannot be deleted". */
export function frozenProblems(object: ControlPlane, fleet: Pick<Fleet, 'freezeOf'>, consequence: string): Problem[] {
  const freeze = fleet.freezeOf(object);
  return freeze ? [problem('Frozen', 'name', frozenMessage(object.metadata.name, freeze, consequence))] : [];
}

export function frozenNamespaceProblems(controlPlanes: KubeObject[], fleet: Fleet): Problem[] {
  const held = controlPlanes
    .flatMap(({ metadata }) => fleet.controlPlanes.get(metadata) ?? [])
    .filter((each) => fleet.freezeOf(each));
  if (held.length === 0) return [];
  const message = `The namespace holds ${plural(held.length, 'frozen control plane')}, so it cannot be deleted. A platform admin must lift the freeze first.`;
  return [problem('Frozen', 'name', message)];
}
