import { withQuery } from '../paths';

export const COLOURS = ['blue', 'green', 'purple', 'orange', 'teal', 'pink', 'yellow', 'red'] as const;
export type Colour = (typeof COLOURS)[number];

/** Another management cluster's Planedeck. */
export interface Link {
  name: string;
  origin: string;
}

/** The cluster that a row of a merged list is from. This Planedeck's own has no origin. */
export interface Home {
  name: string;
  colour: Colour;
  origin?: string;
}

/** The colour of a cluster that was given none. It goes by the names' order, so that linked clusters differ and agree. */
export function colourOf(name: string, names: string[]): Colour {
  return COLOURS[names.filter((each) => each < name).length % COLOURS.length] as Colour;
}

/** A page of another Planedeck, by way of its sign-in. */
export function switchUrl(origin: string, path: string): string {
  return withQuery(`${origin}/sign-in`, { switch: 1, next: path });
}

/** Goes up when the pages of an earlier release can no longer read the lists. */
export const LINK_VERSION = 1;
