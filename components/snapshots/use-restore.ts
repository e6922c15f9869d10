import { useQuery } from '@tanstack/react-query';
import { CP } from '@/lib/contract/call';
import type { Ref } from '@/lib/kube/object';
import type { RestoreRequest, RestoreView } from '@/lib/snapshots/api';
import { call, callKey, useCall } from '../api/client';
import { ON_DEMAND } from '../api/queries';

/** Each preview is a job, so several ticks in a row should ask for only one. */
const TICKING_PAUSE_MS = 400;

interface Followed {
  job?: RestoreView;
  error: Error | null;
}

/** A restore or a preview, followed until it has ended. */
export function useRestore(params: Required<Ref>, id: string | undefined): Followed {
  const { data, error } = useCall(`GET ${CP}/{name}/restores/{id}`, id ? { params: { ...params, id } } : null, {
    refetchInterval: ({ state }) => state.data?.phase === 'Running' && 1_000,
  });
  return { job: data, error };
}

/** Begins a preview of this request, and follows it. Another `round` previews the same request afresh. */
export function usePreview(
  params: Required<Ref>,
  request: RestoreRequest,
  { round, isTicked = false, enabled = true }: { round: number; isTicked?: boolean; enabled?: boolean },
): Followed {
  const input = { params, body: { ...request, dryRun: true } };
  const begun = useQuery({
    queryKey: [...callKey(`POST ${CP}/{name}/restores`, input), round, isTicked],
    async queryFn({ signal }) {
      if (isTicked) await new Promise((resolve) => setTimeout(resolve, TICKING_PAUSE_MS));
      return call(`POST ${CP}/{name}/restores`, input, signal);
    },
    ...ON_DEMAND,
    enabled,
    meta: { follows: 'nothing' },
  });
  const { job, error } = useRestore(params, begun.data?.id);
  return { job, error: begun.error ?? error };
}
