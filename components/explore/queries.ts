import { useQuery } from '@tanstack/react-query';
import { controlPlaneApi } from '@/lib/paths';
import { api, isPassing } from '../api/client';
import { useControlPlane } from '../control-plane/queries';

const RETRY_MS = 2_000;

/** The latest answer from inside a control plane. After an outage it has both the error and the last data. */
export interface Look<Data> {
  data?: Data;
  error?: Error;
  retry(): void;
}

type Outcome<Data> = Omit<Look<Data>, 'retry'>;

interface Options {
  query?: object;
  /** Nothing inside a control plane sends notices. A hidden tab does not poll. */
  everyMs?: number | false;
  enabled?: boolean;
}

export function useInside<Data>(path: string, { query, everyMs = false, enabled }: Options = {}): Look<Data> {
  const controlPlane = useControlPlane();
  const { namespace, name, uid } = controlPlane;
  const { data, refetch } = useQuery({
    queryKey: ['control-plane', namespace, name, uid, path, query],
    // A failure is kept as data, or each new attempt would swap its message for seconds of skeleton.
    queryFn: ({ signal, client, queryKey }): Promise<Outcome<Data>> =>
      api<Data>(controlPlaneApi(controlPlane) + path, { query, signal }).then(
        (reply) => ({ data: reply }),
        (error: Error) => {
          if (signal.aborted) throw error;
          return { error, data: isPassing(error) ? client.getQueryData<Outcome<Data>>(queryKey)?.data : undefined };
        },
      ),
    refetchInterval: ({ state }) => (state.data?.error ? RETRY_MS : everyMs),
    refetchOnWindowFocus: everyMs !== false,
    gcTime: 0,
    enabled,
  });
  return { ...data, retry: () => void refetch() };
}
