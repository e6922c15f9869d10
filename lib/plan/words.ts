import { plural } from '../numbers';
import type { Effect, PlanEntry } from './api';

/* The browser and the CLI both show these sentences, so this file loads no schema. */

const NAMED_AT_ONCE = 5;

export const NO_EFFECTS = "This erases nothing, and changes nobody's access.";

/** Whether it loses data that exists today, at once or without anyone being asked again. */
export function isErasing({ type, fate, isNew }: Effect | PlanEntry): boolean {
  return !isNew && (type === 'erased' || (type === 'expires' && fate === 'erased'));
}

/** One effect, in whole sentences. It names up to `most` of the things that it happens to. */
export function describeEffect(entry: PlanEntry, most = NAMED_AT_ONCE): string {
  const { what, part, count, names, note } = entry;
  const things = count === 1 ? `the ${what} ${names[0]}` : `${plural(count, what)} (${listed(entry, most)})`;
  const sentence = sentenceOf(entry, part ? `the ${part} of ${things}` : things);
  return `${sentence.charAt(0).toUpperCase()}${sentence.slice(1)}${note ? ` ${note}` : ''}`;
}

export const hasMoreNames = ({ names }: PlanEntry): boolean => names.length > NAMED_AT_ONCE;

function listed({ names, count }: PlanEntry, most: number): string {
  const shown = names.slice(0, most);
  return shown.join(', ') + (count > shown.length ? ` and ${(count - shown.length).toLocaleString('en')} more` : '');
}

function sentenceOf({ type, count, who, access = 'access', at, fate, onDeletion }: PlanEntry, things: string): string {
  const [it, its] = count === 1 ? ['it', 'its'] : ['them', 'their'];
  const granted = `${access} ${access.endsWith('access') ? 'to' : 'in'}`;
  switch (type) {
    case 'erased':
      return onDeletion ? `From now on, a deletion will erase ${things}.` : `This erases ${things}.`;
    case 'expires':
      return `${things} will expire${at ? ` on ${dateOf(at)}` : ''}. Planedeck then deletes ${it}, which ${fate === 'erased' ? 'erases' : 'keeps'} ${its} data.`;
    case 'taken-over':
      return `This takes over ${things}.`;
    case 'access-gained':
      return `${personOf(who)} gains ${granted} ${things}.`;
    case 'access-lost':
      return `${personOf(who)} loses ${granted} ${things}.`;
    case 'kept':
      return `This keeps ${things}${at ? ` until ${dateOf(at)}` : ''}.`;
  }
}

function personOf(who: PlanEntry['who']): string {
  if (!who) return 'Someone whose name you may not see';
  if (who.kind === 'Everyone') return who.kind;
  const kind = who.kind === 'ServiceAccount' ? 'service account' : who.kind.toLowerCase();
  return `The ${kind} ${who.namespace ? `${who.namespace}/` : ''}${who.name}`;
}

function dateOf(at: string): string {
  const day = { day: 'numeric', month: 'short', year: 'numeric' } as const;
  return new Date(at).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit', timeZoneName: 'short' });
}
