import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { Session } from '@/lib/api/responses';
import type { ClassView } from '@/lib/classes/api';
import type { List } from '@/lib/schemas/replies';
import { api } from './client';

export function useSession(): UseQueryResult<Session> {
  return useQuery({
    queryKey: ['session'],
    queryFn: ({ signal }) => api<Session>('/session', { signal }),
    staleTime: 60_000,
  });
}

export function useClasses(): ClassView[] | undefined {
  return useQuery({ queryKey: ['classes'], queryFn: ({ signal }) => api<List<ClassView>>('/classes', { signal }) }).data
    ?.items;
}
