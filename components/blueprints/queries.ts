import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import type { BlueprintDetail, BlueprintList } from '@/lib/blueprints/api';
import { blueprintApi } from '@/lib/blueprints/kinds';
import { labelFault } from '@/lib/kube/dns';
import { keyOf, type Ref } from '@/lib/kube/object';
import { api } from '../api/client';

export const BLUEPRINTS_TRAIL = [{ name: 'Blueprints', href: '/blueprints' }];

/** Every blueprint that the user can see, or those open to one namespace. */
export function useBlueprints(namespace?: string): UseQueryResult<BlueprintList> {
  return useQuery({
    queryKey: ['blueprints', namespace],
    queryFn: ({ signal }) => api<BlueprintList>('/blueprints', { query: { namespace }, signal }),
    enabled: namespace === undefined || !labelFault(namespace),
  });
}

export function useBlueprint(ref: Ref): UseQueryResult<BlueprintDetail> {
  return useQuery({
    queryKey: ['blueprint', keyOf(ref)],
    queryFn: ({ signal }) => api<BlueprintDetail>(blueprintApi(ref), { signal }),
    // A form must never start from an earlier visit's copy.
    gcTime: 0,
    refetchOnMount: 'always',
  });
}
