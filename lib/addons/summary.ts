import { parseSelector, selectorToText, type LabelSelector } from '../kube/labels';
import { keyOf } from '../kube/object';
import { count, plural } from '../numbers';
import { listSome } from '../text';
import type { AddonChange, AddonObjectRef, AddonView } from './api';

/* For the pages and the CLI, so it loads no schema. */

export const objectName = (object: AddonObjectRef): string => `${object.kind} ${keyOf(object)}`;

/** Reads what `kubectl -l` takes. Text without a term gives the selector that selects every control plane. */
export function selectorFrom(text: string): LabelSelector {
  const matchExpressions = parseSelector(text, 'selector');
  return matchExpressions.length > 0 ? { matchExpressions } : {};
}

/** Which control planes get an add-on. */
export function describeReach({ selector, classes }: Pick<AddonView, 'selector' | 'classes'>): string {
  const labels = selector && selectorToText(selector);
  if (labels === '') return 'Every control plane';
  const ways = [classes.length > 0 && `class ${classes.join(' or ')}`, labels && `labels ${labels}`].filter(Boolean);
  return ways.length > 0
    ? `Control planes with the ${ways.join(', or the ')}`
    : 'No control plane, until a class names it or it gets a selector';
}

/** A rollout that has ended counts as complete only if every control plane has the add-on. */
export const isPartlyApplied = ({ rollout, pending, failed }: AddonView): boolean =>
  rollout?.phase === 'Complete' && pending + failed > 0;

function describeReached({ reaches, joining }: AddonChange): string {
  if (reaches === 0) return 'Afterwards it reaches no control plane. A selector or a class chooses which ones get it.';
  const reach = `Afterwards it reaches ${plural(reaches, 'control plane')}`;
  if (joining === 0) return `${reach}.`;
  return joining === reaches ? `${reach} that did not have it.` : `${reach}, and is new to ${count(joining)} of them.`;
}

/** What a change does to the add-on's objects, and how it rolls out, as sentences. */
export function describeChange(change: AddonChange): string[] {
  const { added, changed, removed, leaving, waves } = change;
  const objects = Object.entries({ adds: added, changes: changed, removes: removed })
    .filter(([, some]) => some.length > 0)
    .map(([verb, some]) => `It ${verb} ${plural(some.length, 'object')}: ${listSome(some.map(objectName))}.`);
  return [
    ...(objects.length > 0 ? objects : ['Its objects stay as they are.']),
    describeReached(change),
    ...(leaving > 0 ? [`It is removed from ${plural(leaving, 'control plane')}.`] : []),
    ...(waves.length > 1
      ? [
          `It rolls out in ${count(waves.length)} waves, and begins with ${plural(waves[0] ?? 0, 'control plane')}. A wave that fails stops the rest.`,
        ]
      : []),
  ];
}
