import {
  skipToken,
  useMutation,
  useQuery,
  useQueryClient,
  type UseMutationOptions,
  type UseMutationResult,
} from '@tanstack/react-query';
import { useEffect, useRef } from 'react';

const LATE_FAILURES = ['late-failures'];

type Action<Data, Input> = Omit<UseMutationResult<Data, Error, Input>, 'mutate' | 'mutateAsync'> & {
  mutate(input: Input): void;
};

/**
 * Something that the user sets going. It is not sent again while it is under way, and if it fails after they have
 * left the page, a banner says so. `title` names it there.
 */
export function useAction<Data, Input = void>({
  title = 'What you began on another page',
  ...options
}: UseMutationOptions<Data, Error, Input> & { title?: string }): Action<Data, Input> {
  const client = useQueryClient();
  // `isPending` is a render late, which is time enough for a second click.
  const isUnderWay = useRef(false);
  const isShown = useRef(true);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  const { mutateAsync, ...state } = useMutation(options);

  function report({ message }: Error): void {
    if (!isShown.current)
      client.setQueryData<string[]>(LATE_FAILURES, (earlier = []) => [...earlier, `${title} failed. ${message}`]);
  }

  return {
    ...state,
    mutate(input) {
      if (isUnderWay.current) return;
      isUnderWay.current = true;
      void mutateAsync(input)
        .catch(report)
        .finally(() => (isUnderWay.current = false));
    },
  };
}

export function useLateFailures(): [failures: string[], dismiss: () => void] {
  const [failures, setFailures] = useKept(LATE_FAILURES);
  return [failures, () => setFailures([])];
}

/** For what the next page should say of something that has just been done. Announcing nothing dismisses it. */
export function useAnnouncements(): [lines: string[], announce: (...lines: string[]) => void] {
  const [lines, setLines] = useKept(['announcements']);
  return [lines, (...next) => setLines(next)];
}

/** The control planes that the list hands to the page that moves them, each as `namespace/name`. */
export const useMoveSelection = (): ReturnType<typeof useKept> => useKept(['move-selection']);

function useKept(queryKey: string[]): [lines: string[], set: (lines: string[]) => void] {
  const client = useQueryClient();
  const { data = [] } = useQuery<string[]>({
    queryKey,
    queryFn: skipToken,
    gcTime: Infinity,
    meta: { follows: 'nothing' },
  });
  return [data, (lines) => client.setQueryData(queryKey, lines)];
}
