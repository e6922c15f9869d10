import { keepPreviousData, useQuery, useQueryClient, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { tenantPath } from '@/lib/paths';
import type { TenantDetail, TenantList } from '@/lib/tenants/api';
import type { TenantsQuery } from '@/lib/tenants/requests';
import { api } from '../api/client';

export function useTenants(query: TenantsQuery = {}): UseQueryResult<TenantList> {
  return useQuery({
    queryKey: ['tenants', query],
    queryFn: ({ signal }) => api<TenantList>('/tenants', { query, signal }),
    placeholderData: keepPreviousData,
  });
}

/** Something under a tenant's URL, fetched again whenever a tenant changes. */
export function useTenantQuery<Reply>(name: string, path = ''): UseQueryResult<Reply> {
  return useQuery({
    queryKey: ['tenants', name, path],
    queryFn: ({ signal }) => api<Reply>(tenantPath(name) + path, { signal }),
    gcTime: 0,
  });
}

/** For after a change, whose notice may not come: the stream learns of a new namespace a moment late. */
export function useRefresh(): () => void {
  const client = useQueryClient();
  return () => void client.invalidateQueries({ queryKey: ['tenants'] });
}

/** Where the new tenant's page finds what did not go as asked. */
export const warningsKey = (tenant: string): string[] => ['tenant-warnings', tenant];

export const TenantContext = createContext<TenantDetail | undefined>(undefined);

/** For the tabs, which are rendered only once it has loaded. */
export function useTenant(): TenantDetail {
  const tenant = use(TenantContext);
  if (!tenant) throw new Error('useTenant needs a TenantFrame around it.');
  return tenant;
}
