import type { Details } from './api';
import type { Tree } from './tree';

export const DETAIL_NAMES = { displayName: 'display name', contact: 'contact', costCentre: 'cost centre' } as const;
export const DETAIL_KEYS = Object.keys(DETAIL_NAMES) as (keyof Details)[];

/** The details alone, trimmed, and undefined if none has any text. */
export function detailsOf(given: Details | undefined): Details | undefined {
  const filled = DETAIL_KEYS.flatMap((key) => (given?.[key]?.trim() ? [[key, given[key].trim()]] : []));
  return filled.length > 0 ? Object.fromEntries(filled) : undefined;
}

/** A project without a contact or a cost centre has its nearest ancestor's. */
export function inheritedDetail(
  tree: Tree,
  name: string | undefined,
  key: 'contact' | 'costCentre',
): string | undefined {
  return tree.line(name).find(({ details }) => details?.[key])?.details?.[key];
}
