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
export function useOwnFindings(): FindingView[] {
  const { data } = useCall('GET /findings', { query: useRouteRef() }, { refetchInterval: POLLED.refetchInterval });
  return data?.items.filter(({ kind }) => kind === 'ControlPlane') ?? [];
}
