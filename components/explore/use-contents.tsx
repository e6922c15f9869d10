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
  retry(): void;
}

type Outcome<Data> = Omit<ContentsQuery<Data>, 'retry'>;

interface Options {
  /** Nothing inside a control plane sends notices. A hidden tab does not poll. */
  everyMs?: number | false;
  enabled?: boolean;
  /** Not fetched again when the control plane's own object changes. */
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
        (reply) => ({ data: reply }),
        (error: Error) => {
          if (signal.aborted) throw error;
          return { error, data: isTransient(error) ? client.getQueryData<Outcome<Data>>(queryKey)?.data : undefined };
        },
      ),
    refetchInterval: ({ state }) => (state.data?.error ? RETRY_MS : everyMs),
    refetchOnWindowFocus: everyMs !== false,
    enabled,
    ...(once && { meta: { follows: 'nothing' } }),
  });
  return { ...data, retry: () => void refetch() };
}

export function LoadedContents<Data>({
  query,
  children,
}: {
  query: ContentsQuery<Data>;
  children(data: Data): ReactNode;
}): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return query.error ? <ErrorState error={query.error} retry={query.retry} /> : <Loading />;
}
