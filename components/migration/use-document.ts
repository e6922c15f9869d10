import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { CallInput, ReplyOf } from '@/lib/contract/client';
import type { MigrationView } from '@/lib/migration/api';
import { call, callKey } from '../api/client';

/** One of a migration's documents, fetched again when its phase changes. */
export function useDocument<R extends `GET /migrations/{id}/${'report' | 'cleanup'}`>(
  route: R,
  input: CallInput<R> & { params: MigrationView },
): UseQueryResult<ReplyOf<R>> {
  return useQuery({
    queryKey: [...callKey(route, input), input.params.phase],
    queryFn: ({ signal }) => call(route, input, signal),
  });
}
