export const GRANT_KINDS = [
  'platform-admin',
  'role',
  'binding',
  'named-token',
  'personal-token',
  'shared-kubeconfig',
  'credential',
] as const;
export type GrantKind = (typeof GRANT_KINDS)[number];

export const KIND_WORDS: Record<GrantKind, string> = {
  'platform-admin': 'Platform admin',
  role: 'Tenant role',
  binding: 'Other binding',
  'named-token': 'Named token',
  'personal-token': 'Personal token',
  'shared-kubeconfig': 'Shared kubeconfig',
  credential: 'Made inside',
};

/** The bounds of when something happened. They are equal where the time is known, and absent where nothing is. */
export interface Moment {
  earliest?: string;
  latest?: string;
}

export const exactly = (at: string): Required<Moment> => ({ earliest: at, latest: at });

export function describeMoment({ earliest, latest }: Moment, show = (time: string): string => time): string {
  if (!latest) return earliest ? `not known, but after ${show(earliest)}` : 'not known';
  if (!earliest) return `by ${show(latest)}`;
  const [from, to] = [show(earliest), show(latest)];
  return from === to ? to : `between ${from} and ${to}`;
}

/* All times here are in the form of `toISOString`, so they compare as text. */

export const isoTime = (time: number | string): string => new Date(time).toISOString();
export const earlierOf = (a: string, b: string | undefined): string => (b !== undefined && b < a ? b : a);
export const laterOf = <A extends string | undefined>(a: A, b: string | undefined): A | string =>
  b !== undefined && (a === undefined || b > a) ? b : a;
