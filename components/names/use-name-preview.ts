import { keepPreviousData, useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { PreviewRequest } from '@/lib/control-planes/requests';
import type { NamePreview } from '@/lib/api/responses';
import { api } from '../api/client';

export function useNamePreview(body: PreviewRequest | undefined): UseQueryResult<NamePreview> {
  return useQuery({
    queryKey: ['name-preview', body],
    queryFn: ({ signal }) => api<NamePreview>('/name-previews', { method: 'POST', body, signal }),
    enabled: body !== undefined,
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}
