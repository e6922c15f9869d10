import { COLOURS, type Colour, type Home } from '@/lib/links/link';
import { loadStored, saveStored } from './storage';

/* Only a linked Planedeck knows which colour it has chosen. Unless that is kept, red is green while it is slow or down. */

const keyFor = (origin: string): string => `planedeck.colour.v1 ${origin}`;

export function rememberColour(origin: string, colour: Colour): void {
  saveStored('localStorage', keyFor(origin), colour);
}

/** The link, in the colour that it last told this browser. */
export function inLastColour<Link extends Required<Home>>(link: Link): Link {
  const stored = loadStored('localStorage', keyFor(link.origin));
  return { ...link, colour: COLOURS.find((colour) => colour === stored) ?? link.colour };
}
