import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import type { CallInput, JsonRoute, ReplyOf } from '@/lib/contract/client';
import { call, callKey, isTransient } from '../api/client';
import { useControlPlane } from '../shared/control-plane-context';
import { ErrorState, Loading } from '../ui/states';

const RETRY_MS = 2_000;

/** The latest answer from inside a control plane. After an outage it has both the error and the last data. */
export interface ContentsQuery<Data> {
  data?: Data;
  error?: Error;
  /** When the data came. Only a reply that is read `once` has it. */
  readAt?: string;
  retry(): Promise<unknown>;
}

type Outcome<Data> = Omit<ContentsQuery<Data>, 'retry'>;

interface Options {
  /** Nothing inside a control plane sends notices. A hidden tab does not poll. */
  everyMs?: number | false;
  enabled?: boolean;
  /** Not fetched again when the control plane's own object changes, but only when the reader comes back to the tab. */
  once?: boolean;
}

export function useContents<R extends JsonRoute>(
  route: R,
  input: CallInput<R>,
  { everyMs = false, enabled, once }: Options = {},
): ContentsQuery<ReplyOf<R>> {
  type Data = ReplyOf<R>;
  const { data, refetch } = useQuery({
    queryKey: [...callKey(route, input), useControlPlane().uid],
    // A failure is kept as data, or each new attempt would swap its message for seconds of skeleton.
    queryFn: ({ signal, client, queryKey }): Promise<Outcome<Data>> =>
      call(route, input, signal).then(
        (reply) => ({ data: reply, readAt: once ? new Date().toISOString() : undefined }),
        (error: Error) => {
          if (signal.aborted) throw error;
          return { ...(isTransient(error) && client.getQueryData<Outcome<Data>>(queryKey)), error };
        },
      ),
    refetchInterval: ({ state }) => (state.data?.error ? RETRY_MS : everyMs),
    refetchOnWindowFocus: everyMs !== false || once,
    enabled,
    ...(once && { meta: { follows: 'nothing' } }),
  });
  return { ...data, retry: () => refetch() };
}

export function LoadedContents<Data>({
  query,
  children,
}: {
  query: ContentsQuery<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} retry={() => void query.retry()} /> : <Loading />;
}
