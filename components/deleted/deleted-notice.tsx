'use client';

import { SearchX, Trash2 } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { useCall } from '../api/client';
import { Card } from '../ui/card';
import { useInCluster } from '../ui/own-cluster';
import { EmptyState, Loading } from '../ui/states';
import { useRouteRef } from '../ui/use-url-state';
import { DeletedList } from './deleted-list';

/** What the URL of a control plane that is not there leads to. */
export function DeletedNotice(): ReactNode {
  const ref = useRouteRef();
  const inCluster = useInCluster();
  const deleted = useCall('GET /deleted-control-planes', { query: { ...ref, limit: 5 } });
  const items = deleted.data?.items ?? [];
  if (deleted.isPending) return <Loading />;
  return (
    <>
      <EmptyState
        icon={items.length > 0 ? Trash2 : SearchX}
        title={items.length > 0 ? `This control plane has been deleted${inCluster}` : `Not found${inCluster}`}
        aboutFleet={items.length === 0}
      >
        {items.length === 0 && <p>There is no control plane {keyOf(ref) + inCluster}.</p>}
        <p className="flex gap-4">
          <Link href="/control-planes" className="link">
            Back to the fleet
          </Link>
          <Link href="/control-planes/deleted" className="link">
            Recently deleted
          </Link>
        </p>
      </EmptyState>
      {items.length > 0 && (
        <Card flush>
          <DeletedList items={items} />
        </Card>
      )}
    </>
  );
}
