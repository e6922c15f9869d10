import { parseSelector, selectorToText, type LabelSelector } from '../kube/labels';
import { keyOf } from '../kube/object';
import { count, plural } from '../numbers';
import { listSome } from '../text';
import type { AddonChange, AddonObjectRef, AddonView } from './api';

/* For the pages and the CLI, so it loads no schema. */

const WAVES_NAMED = 8;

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

/** What a change does to the add-on's objects, and how it rolls out, as sentences. */
export function describeChange(change: AddonChange): string[] {
  const { added, changed, removed, reaches, joining, leaving, waves } = change;
  const objects = Object.entries({ adds: added, changes: changed, removes: removed })
    .filter(([, some]) => some.length > 0)
    .map(([verb, some]) => `It ${verb} ${plural(some.length, 'object')}: ${listSome(some.map(objectName))}.`);
  const sizes = waves.slice(0, WAVES_NAMED).map(count).join(', ') + (waves.length > WAVES_NAMED ? ' and so on' : '');
  return [
    ...(objects.length > 0 ? objects : ['Its objects stay as they are.']),
    `Afterwards it reaches ${plural(reaches, 'control plane')}${joining > 0 ? `, ${count(joining)} of them for the first time` : ''}.`,
    ...(leaving > 0 ? [`It is removed from ${plural(leaving, 'control plane')}.`] : []),
    ...(waves.length > 1
      ? [`It rolls out in ${count(waves.length)} waves, of ${sizes}. A wave that fails stops the rest.`]
      : []),
  ];
}
