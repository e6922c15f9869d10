import type { FindingView } from '@/lib/findings/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useRouteRef } from '../ui/use-route-ref';

/** Those of the control plane whose page is open, the worst first. */
export function useOwnFindings(): FindingView[] {
  const { data } = useCall('GET /findings', { query: useRouteRef() }, { refetchInterval: POLLED.refetchInterval });
  return data?.items.filter(({ kind }) => kind === 'ControlPlane') ?? [];
}
