import { useQueries } from '@tanstack/react-query';
import { urlOf } from '@/lib/contract/client';
import type { NamedCluster } from '@/lib/links/api';
import { COLOURS, type Colour } from '@/lib/links/link';
import { boundedText } from '@/lib/links/read';
import { inLastColour, rememberColour } from '../api/link-colours';
import { useSession } from '../api/queries';

const TIMEOUT_MS = 3_000;
const MAX_BYTES = 10_000;
const FRESH_MS = 300_000;

/** The linked clusters, each in the colour that it has chosen once it has said which. */
export function useLinks(): NamedCluster['links'] {
  const links = useSession().data?.named?.links.map(inLastColour) ?? [];
  const colours = useQueries({
    queries: links.map(({ origin }) => ({
      queryKey: ['colour of', origin],
      queryFn: () => readColour(origin),
      staleTime: FRESH_MS,
    })),
  });
  return links.map((link, index) => ({ ...link, colour: colours[index]?.data ?? link.colour }));
}

/** `askLink` would bring the schemas' library to every page, for the sake of one word from a closed list. */
async function readColour(origin: string): Promise<Colour | null> {
  const response = await fetch(origin + urlOf('GET /link', {}), {
    credentials: 'omit',
    redirect: 'error',
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  const reply = JSON.parse(await boundedText(response, MAX_BYTES)) as { colour?: unknown } | null;
  const colour = COLOURS.find((each) => each === reply?.colour);
  if (colour) rememberColour(origin, colour);
  return colour ?? null;
}
