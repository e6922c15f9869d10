import { createContext, use } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';

export const ControlPlaneContext = createContext<ControlPlaneDetail | undefined>(undefined);

/** For the tabs, which are rendered only once it has loaded. */
export function useControlPlane(): ControlPlaneDetail {
  const controlPlane = use(ControlPlaneContext);
  if (!controlPlane) throw new Error('useControlPlane needs a ControlPlaneFrame around it.');
  return controlPlane;
}
