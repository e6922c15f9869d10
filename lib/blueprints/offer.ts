import { keyOf } from '../kube/object';
import type { BlueprintView, ChoiceView } from './api';

/** One choice of one blueprint. Both are empty for no blueprint, and `variant` is for a blueprint's default. */
export interface Picked {
  /** `namespace/name`, or a ClusterBlueprint's name. */
  blueprint: string;
  variant: string;
}

export const NO_BLUEPRINT: Picked = { blueprint: '', variant: '' };

const isAllowed = ({ problems }: ChoiceView): boolean =>
  !problems.some(({ code }) => code === 'ClassNotAllowed' || code === 'ClassRequired');

/** What a tenant can choose from, with its own blueprints first. Until there is a tenant, only the whole cluster's. */
export function offeredAmong(blueprints: BlueprintView[], hasTenant: boolean): BlueprintView[] {
  return blueprints
    .map((item) => ({ ...item, choices: item.choices.filter(isAllowed) }))
    .filter((item) => item.choices.length > 0 && (hasTenant || !item.namespace))
    .sort((a, b) => Number(!a.namespace) - Number(!b.namespace));
}

/** Nobody has asked for it, so of the first blueprint that works it is the choice least likely to lose data. */
export function startingChoice(offered: BlueprintView[]): Picked {
  const risk = ({ deletionPolicy, lifetime, variant }: ChoiceView): number =>
    (deletionPolicy.policy === 'Destroy' ? 4 : 0) + (lifetime ? 2 : 0) + (variant ? 1 : 0);
  for (const item of offered) {
    const [safest] = item.choices
      .filter(({ problems }) => !problems.some(({ blocking }) => blocking))
      .sort((a, b) => risk(a) - risk(b));
    if (safest) return { blueprint: keyOf(item), variant: safest.variant ?? '' };
  }
  return NO_BLUEPRINT;
}
