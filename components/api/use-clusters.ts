import { useQueries, useQueryClient, type QueryClient, type UseQueryOptions } from '@tanstack/react-query';
import { useEffect, useMemo, useState } from 'react';
import type { Home } from '@/lib/links/link';
import type { Part } from '@/lib/links/merged';
import { chosenBy, missingOf, type Answer, type Standing } from '@/lib/links/standing';
import { askForList, type ListReply, type LoadSchema } from './ask-cluster';
import { inLastColour, linkQuery } from './link-query';
import { useSession } from './queries';

const SLOW_AFTER_MS = 2_000;
/** A cluster that hangs ends no stream and sends no notice, so only asking it shows that. */
const CHECK_EVERY_MS = 10_000;
const MAX_RETRY_MS = 15_000;
/** How long the last list stays up for the rest of its clusters, so that rows do not flicker at every key. */
const GRACE_MS = 250;

type Counted<Reply> = Answer<Reply> & { failures?: number };

function listQuery<Reply extends ListReply>(
  client: QueryClient,
  origin: string | undefined,
  url: string,
  loadSchema: LoadSchema<Reply>,
): UseQueryOptions<Counted<Reply>> {
  const queryKey = ['list of a cluster', url, origin];
  return {
    queryKey,
    async queryFn({ signal }) {
      const last = client.getQueryData<Counted<Reply>>(queryKey);
      const markSlow = (): unknown => signal.aborted || client.setQueryData(queryKey, { ...last, state: 'slow' });
      const timer = last?.failures ? undefined : setTimeout(markSlow, SLOW_AFTER_MS);
      const answer = await askForList({ origin, url, signal }, loadSchema);
      clearTimeout(timer);
      // A failure takes the place of the last reply, so a dead cluster's rows cannot pass for current.
      return answer.reply ? answer : { ...answer, failures: (last?.failures ?? 0) + 1 };
    },
    meta: { follows: 'control-planes', origin },
    gcTime: 0,
    refetchInterval: ({ state: { data } }) =>
      data?.failures ? Math.min(MAX_RETRY_MS, 1_000 * 2 ** data.failures) : CHECK_EVERY_MS,
    // The user may be back from signing in there.
    refetchOnWindowFocus: true,
  };
}

export interface Clusters<Reply, View> {
  /** What the replies are for. It lags behind the URL while the next list loads. */
  view: View;
  /** This cluster first, and then its links. It is empty until the session is known. */
  standings: Standing<Reply>[];
  parts: Part<Reply>[];
  isPartial: boolean;
}

/** Asks every chosen cluster for its part of a list, each in a query of its own. */
export function useClusters<Reply extends ListReply, View extends { cluster?: string }>(
  view: View,
  urlFor: (cluster: string) => string,
  loadSchema: LoadSchema<Reply>,
): Clusters<Reply, View> {
  const client = useQueryClient();
  const named = useSession().data?.named;
  // The schema loads while the requests are under way. If that fails, reading a reply reports it.
  useEffect(() => void loadSchema().catch(() => undefined), [loadSchema]);
  // This cluster is asked at once, before the session has told its name.
  const homes: Home[] = [
    { name: named?.name ?? '', colour: named?.colour ?? 'blue' },
    ...(named?.links.map(inLastColour) ?? []),
  ];
  const { chosen } = chosenBy(
    view.cluster,
    homes.map(({ name }) => name),
  );
  const asked = homes.filter(({ name }) => chosen.includes(name));
  const lists = useQueries({
    queries: asked.map(({ name, origin }) => listQuery(client, origin, urlFor(name), loadSchema)),
  });
  const [last, setLast] = useState<Pick<Clusters<Reply, View>, 'view' | 'standings'>>();
  const answers = homes.map((home, index): Answer<Reply> =>
    asked.includes(home)
      ? (lists[asked.indexOf(home)]?.data ?? meanwhile(last?.standings[index]))
      : { state: 'left-out' },
  );

  const isSettled = named !== undefined && answers.every(({ state }) => state !== 'loading');

  // The combined result keeps its identity for as long as its contents are the same.
  const current = useQueries({
    queries: homes.map(({ origin }, index) => ({
      ...linkQuery(origin),
      // This page does not ask until the rows are there, since its warnings can wait.
      enabled:
        isSettled && ['ready', 'stale', 'forbidden', 'bad-reply', 'signed-out'].includes(answers[index]?.state ?? ''),
    })),
    combine: (links) => ({
      view,
      standings: (named ? homes : []).map((home, index): Standing<Reply> => {
        const link = links[index]?.data ?? undefined;
        const { state = 'loading', reply, said } = answers[index] ?? {};
        const cluster = { ...home, colour: link?.colour ?? home.colour };
        return link?.isNewer && state !== 'left-out'
          ? { cluster, link, state: 'newer' }
          : { cluster, link, state, reply, said };
      }),
    }),
  });

  const shown = useSettled(current, last ?? current);
  if (shown !== last) setLast(shown);
  const parts = useMemo(
    () => shown.standings.flatMap(({ cluster, reply }) => (reply ? { cluster, reply } : [])),
    [shown],
  );
  return { ...shown, parts, isPartial: missingOf(shown.standings).length > 0 };
}

/** A cluster that was in trouble stays so while it is asked for another view, or its warning would blink at every key. */
function meanwhile(last: Standing | undefined): Answer<never> {
  const wasInTrouble = last && !last.reply && last.state !== 'left-out' && last.state !== 'invalid';
  return wasInTrouble ? { state: last.state, said: last.said } : { state: 'loading' };
}

/** Holds the last view's list until a cluster has answered for the next, and a moment longer for the others in it. */
function useSettled<List extends { view: object; standings: Standing[] }>(current: List, shown: List): List {
  const key = JSON.stringify(current.view);
  const [overdue, setOverdue] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setOverdue(key), GRACE_MS);
    return () => clearTimeout(timer);
  }, [key]);
  const isWaiting =
    JSON.stringify(shown.view) !== key &&
    current.standings.some(({ state }, index) => state === 'loading' && shown.standings[index]?.reply) &&
    (overdue !== key || !current.standings.some(({ reply }) => reply));
  return isWaiting ? shown : current;
}
