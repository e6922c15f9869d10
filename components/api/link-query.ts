import type { UseQueryOptions } from '@tanstack/react-query';
import { COLOURS, type Home } from '@/lib/links/link';
import { askLink, type Link } from './ask-cluster';
import { loadStored, saveStored } from './storage';

const FRESH_MS = 60_000;

/** Only a linked Planedeck knows which colour it has chosen. Unless that is kept, red is green while it is slow or down. */
const keyFor = (origin: string): string => `planedeck.colour.v1 ${origin}`;

/** What a Planedeck says of itself. The shell and the merged lists share it. This Planedeck has no `origin`. */
export function linkQuery(origin: string | undefined): UseQueryOptions<Link | null> {
  return {
    queryKey: ['link of a cluster', origin],
    async queryFn({ client, queryKey, signal }) {
      const link = await askLink(origin, signal);
      if (origin && link?.colour) saveStored('localStorage', keyFor(origin), link.colour);
      // A cluster that goes down keeps its colour and its warnings.
      return link ?? client.getQueryData<Link | null>(queryKey) ?? null;
    },
    staleTime: ({ state }) => (state.data?.isLinked ? FRESH_MS : 0),
    meta: { follows: 'session', origin },
  };
}

/** The link, in the colour that it last told this browser. */
export function inLastColour<Linked extends Required<Home>>(link: Linked): Linked {
  const stored = loadStored('localStorage', keyFor(link.origin));
  return { ...link, colour: COLOURS.find((colour) => colour === stored) ?? link.colour };
}
