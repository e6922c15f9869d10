import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import { createContext, use } from 'react';
import type { TenantDetail, TenantList } from '@/lib/tenants/api';
import type { TenantsQuery } from '@/lib/tenants/requests';
import { useCall } from '../api/client';
import { useRefresh } from '../api/use-live-queries';

export function useTenants(query: TenantsQuery = {}): UseQueryResult<TenantList> {
  return useCall('GET /tenants', { query }, { placeholderData: keepPreviousData });
}

/** For after a change, whose notice may not come: the stream learns of a new namespace a moment late. */
export function useRefreshTenants(): () => void {
  const refresh = useRefresh({ topic: 'tenant' });
  return () => void refresh();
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
