import { useQuery, type UseQueryOptions, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { controlPlaneApi } from '@/lib/paths';
import type { ControlPlaneDetail } from '@/lib/api/responses';
import { api } from '../api/client';
import { useRouteRef } from '../ui/use-route-ref';

/** Something under the URL of this page's control plane, fetched again whenever that changes. */
export function useControlPlaneQuery<Reply>(
  path: string,
  options?: Pick<UseQueryOptions<Reply>, 'enabled' | 'refetchInterval'>,
): UseQueryResult<Reply> {
  const ref = useRouteRef();
  return useQuery({
    queryKey: ['control-plane', ref.namespace, ref.name, path],
    queryFn: ({ signal }) => api<Reply>(controlPlaneApi(ref) + path, { signal }),
    // A later control plane of the same name must not begin with this one's data.
    gcTime: 0,
    ...options,
  });
}

export const ControlPlaneContext = createContext<ControlPlaneDetail | undefined>(undefined);

/** For the tabs, which are rendered only once it has loaded. */
export function useControlPlane(): ControlPlaneDetail {
  const controlPlane = use(ControlPlaneContext);
  if (!controlPlane) throw new Error('useControlPlane needs a ControlPlaneFrame around it.');
  return controlPlane;
}
