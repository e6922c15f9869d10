import type { UseQueryResult } from '@tanstack/react-query';
import { CP } from '@/lib/contract/call';
import type { SnapshotList } from '@/lib/snapshots/api';
import { call, useCall } from '../api/client';
import { useAction } from '../api/use-action';
import { useControlPlane } from '../shared/control-plane-context';

interface Snapshots {
  snapshots: UseQueryResult<SnapshotList>;
  take: ReturnType<typeof useAction<unknown>>;
  /** Why the user cannot change its own schedule. */
  scheduleDenial?: string | null;
}

/** The snapshots of this page's control plane, newest first, and the ways to get more. */
export function useSnapshots(): Snapshots {
  const controlPlane = useControlPlane();
  const { name, denied, snapshotSchedule } = controlPlane;
  const snapshots = useCall(
    'GET /namespaces/{namespace}/snapshots',
    denied.admin ? null : { params: controlPlane, query: { controlPlane: name } },
  );
  const take = useAction<unknown>({
    title: `The snapshot of ${name}`,
    mutationFn: () => call(`POST ${CP}/{name}/snapshots`, { params: controlPlane, body: {} }),
  });
  const scheduleDenial =
    denied.edit ?? (controlPlane.protected ? denied.protect : null) ?? (snapshotSchedule ? null : snapshots.data?.off);
  return { snapshots, take, scheduleDenial };
}
