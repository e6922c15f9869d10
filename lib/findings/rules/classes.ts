import { classChoiceIn } from '../../fleet/class-choice';
import type { Fleet } from '../../fleet/fleet';
import { guard } from '../../guards/guard';
import { findingCodeOf } from '../../problems/catalogue';
import type { ControlPlane } from '../../schemas/kplane';
import { STATE_NAMESPACE } from '../../state';
import type { Observation } from '../finding';

/** A control plane that is older than a rule on classes, or that got past it. */
export function classObservations(object: ControlPlane, fleet: Fleet): Observation[] {
  const { namespace, deletionTimestamp } = object.metadata;
  // A purge's control plane has no class on purpose.
  if (deletionTimestamp || namespace === STATE_NAMESPACE) return [];
  return guard({ action: 'place', object }, fleet).flatMap(({ code, message }) => {
    const found = findingCodeOf(code);
    // A default class alone sets no limit, so a control plane without a class escapes nothing.
    return found && classChoiceIn(namespace, fleet).requiredBy !== 'default' ? { code: found, message } : [];
  });
}
