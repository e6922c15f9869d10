import { useQueries } from '@tanstack/react-query';
import type { NamedCluster } from '@/lib/links/api';
import { inLastColour, linkQuery } from '../api/link-query';
import { useSession } from '../api/queries';

/** The linked clusters, each in the colour that it has chosen once it has said which. */
export function useLinks(): NamedCluster['links'] {
  const links = useSession().data?.named?.links.map(inLastColour) ?? [];
  const replies = useQueries({ queries: links.map(({ origin }) => linkQuery(origin)) });
  return links.map((link, index) => ({ ...link, colour: replies[index]?.data?.colour ?? link.colour }));
}
