import { createContext, use } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { FindingView } from '@/lib/findings/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useRouteRef } from '../ui/use-url-state';

export const ControlPlaneContext = createContext<ControlPlaneDetail | undefined>(undefined);

/** For the tabs, which are rendered only once it has loaded. */
export function useControlPlane(): ControlPlaneDetail {
  const controlPlane = use(ControlPlaneContext);
  if (!controlPlane) throw new Error('useControlPlane needs a ControlPlaneFrame around it.');
  return controlPlane;
}

/** Those of the control plane whose page is open, the worst first. */
export const useOwnFindings = (): FindingView[] => useOwnFindingsQuery().items;

/** The same, for a reader that must tell having none from not knowing. */
export function useOwnFindingsQuery(): { items: FindingView[]; isPending: boolean; error: Error | null } {
  const { data, isFetched, error } = useCall(
    'GET /findings',
    { query: useRouteRef() },
    { refetchInterval: POLLED.refetchInterval },
  );
  return { items: data?.items.filter(({ kind }) => kind === 'ControlPlane') ?? [], isPending: !isFetched, error };
}
