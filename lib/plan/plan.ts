import { digest } from '../digest';
import { AppError } from '../errors';
import { EFFECT_TYPES, type Effect, type Plan, type PlanEntry } from './api';
import { isErasing } from './words';

const MOST_NAMES = 1_000;
/** A confirmation travels in a URL. Up to this many effects it lists each, and beyond that it is one digest of them all. */
const MOST_LISTED = 200;
const MARK_LENGTH = 16;

/** Dates and notes are left out, since most of them move with the clock. A date that must not move goes in `pin`. */
function markOf({ type, what, part, name, pin, who, access, at, fate, onDeletion, isNew }: Effect): string {
  const person = who && [who.kind, who.namespace, who.name];
  const identity = [type, what, part, name, pin, person, access, at !== undefined, fate, !onDeletion, !isNew];
  return digest(JSON.stringify(identity)).slice(0, MARK_LENGTH);
}

const marksOf = (effects: Effect[]): string[] => [...new Set(effects.map(markOf))].sort();

function confirmationOf(marks: string[]): string {
  return marks.length <= MOST_LISTED ? `each-${marks.join('')}` : `all-${digest(marks.join(''))}`;
}

/** Whether a plan with this confirmation showed every one of these effects. One of over 200 must match exactly. */
export function isShownBy(confirmation: string, effects: Effect[]): boolean {
  const marks = marksOf(effects);
  if (marks.length === 0 || confirmation === confirmationOf(marks)) return true;
  const shown = new Set(/^each-(.*)$/.exec(confirmation)?.[1]?.match(new RegExp(`.{${MARK_LENGTH}}`, 'g')));
  return marks.every((mark) => shown.has(mark));
}

/**
 * The plan of a change that has these effects. `target` is the name of the one thing that the user acts on, if there is
 * one, and is what they type to confirm an erasure. Otherwise they type how many things are erased.
 */
export function planOf(effects: Effect[], target?: string): Plan {
  const entries = new Map<string, [entry: Omit<PlanEntry, 'count' | 'names'>, names: Set<string>]>();
  for (const { name, ...shared } of effects) {
    delete shared.pin;
    // Dates that were worked out a moment apart belong in one entry.
    const key = JSON.stringify({ ...shared, at: shared.at?.slice(0, 16) });
    const entry = entries.get(key) ?? [shared, new Set()];
    entries.set(key, entry);
    entry[1].add(name);
  }
  const erased = new Set(effects.filter(isErasing).map(({ what, name }) => `${what} ${name}`)).size;
  return {
    effects: [...entries.values()]
      .map(([entry, names]) => ({ ...entry, count: names.size, names: [...names].slice(0, MOST_NAMES) }))
      .sort((a, b) => EFFECT_TYPES.indexOf(a.type) - EFFECT_TYPES.indexOf(b.type)),
    confirmation: confirmationOf(marksOf(effects)),
    typeToConfirm: erased > 0 ? (target ?? `erase ${erased}`) : undefined,
  };
}

/**
 * The plan of a change that is about to be made. Call it after the last read and before the first write. It refuses the
 * change if the caller confirmed a plan that did not show all of these effects.
 */
export function confirmPlan(effects: Effect[], { confirm }: { confirm?: string }, target?: string): Plan {
  const plan = planOf(effects, target);
  if (confirm === undefined || isShownBy(confirm, effects)) return plan;
  const message =
    'This change would now do something that its plan did not show, so nothing was changed. Read the new plan, and confirm again.';
  throw new AppError('PlanChanged', message, { field: 'confirm', plan });
}
