import { keepPreviousData, type UseQueryResult } from '@tanstack/react-query';
import type { ClassList, ClassView } from '@/lib/classes/api';
import { labelFault } from '@/lib/kube/dns';
import type { Session } from '@/lib/contract/session';
import { describeDenial, PLATFORM_ADMIN } from '@/lib/rbac/permissions';
import { useCall } from './client';

/** For a reply that follows what the user types: the last one stays up meanwhile, and none is kept. */
export const AS_TYPED = { placeholderData: keepPreviousData, gcTime: 0 };

/** A Lease that runs out, or a controller's new status, sends no notice. */
export const POLLED = { ...AS_TYPED, refetchInterval: 10_000 };

/** For a reply that reads the whole cluster, and must not change under whoever is reviewing it. */
export const ON_DEMAND = { staleTime: 'static', gcTime: 0 } as const;

export function useSession(): UseQueryResult<Session> {
  return useCall('GET /session', {}, { staleTime: 60_000 });
}

/** Without who uses each, a change to a control plane is no reason to fetch them again. */
export function useClasses(): ClassView[] | undefined {
  return useCall('GET /classes', {}, { meta: { follows: 'fleet' } }).data?.items;
}

/** The classes that a namespace may use. Until `namespace` is a valid name, no tenant's list applies. */
export function useClassChoice(namespace = ''): ClassList | undefined {
  const query = labelFault(namespace) ? {} : { namespace };
  return useCall('GET /classes', { query }, { ...AS_TYPED, meta: { follows: 'fleet' } }).data;
}

/* Why the user cannot do something, for actions that have no object whose `denied` would say. Null if they can. */

export function useAdminDenial(): string | null {
  return useSession().data?.platformAdmin === false ? describeDenial(PLATFORM_ADMIN) : null;
}

export function useReadOnlyDenial(): string | null {
  return useSession().data?.readOnly ? 'Planedeck was started with --read-only.' : null;
}

/** For what only a platform admin may change. */
export function useWriteDenial(): string | null {
  const [notAdmin, readOnly] = [useAdminDenial(), useReadOnlyDenial()];
  return notAdmin ?? readOnly;
}
