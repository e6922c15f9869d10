'use client';

import { Pencil, Trash2 } from 'lucide-react';
import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import { controlPlanePage } from '@/lib/paths';
import type { ControlPlaneDetail } from '@/lib/api/responses';
import { isAppError } from '@/lib/errors';
import { withQuery } from '../api/client';
import { MoveLink } from '../migration/move-link';
import { Page } from '../shell/page';
import { Button } from '../ui/button';
import { EmptyState, Loaded, shownData } from '../ui/states';
import { StatusBadge } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { useRouteRef } from '../ui/use-route-ref';
import { DeleteDialog } from './delete-dialog';
import { EditDialog } from './edit-dialog';
import { ControlPlaneContext, useControlPlaneQuery } from './queries';

const TABS = [
  { name: 'Overview', path: '' },
  { name: 'Explore', path: '/explore' },
  { name: 'Routing', path: '/routing' },
  { name: 'Registrations', path: '/registrations' },
  { name: 'Events', path: '/events' },
  { name: 'Activity', path: '/activity' },
  { name: 'YAML', path: '/yaml' },
];

export function ControlPlaneFrame({ children }: { children: ReactNode }): ReactNode {
  const ref = useRouteRef();
  const query = useControlPlaneQuery<ControlPlaneDetail>('');
  const shown = shownData(query);
  const wasDeleted = query.data !== undefined && isAppError(query.error, 'NotFound');
  const trail = [{ name: 'Control planes', href: '/control-planes' }];
  if (ref.namespace)
    trail.push({ name: ref.namespace, href: withQuery('/control-planes', { namespace: ref.namespace }) });

  return (
    <Page
      trail={trail}
      title={ref.name}
      beside={shown && <StatusBadge status={shown.status} />}
      actions={shown && <Actions controlPlane={shown} />}
    >
      {wasDeleted ? (
        <EmptyState icon={Trash2} title="This control plane has been deleted">
          <Link href="/control-planes" className="link">
            Back to the fleet
          </Link>
        </EmptyState>
      ) : (
        <Loaded query={query}>
          {(controlPlane) => (
            <ControlPlaneContext value={controlPlane}>
              <Tabs
                label="Control plane"
                tabs={TABS.map(({ name, path }) => ({ name, href: controlPlanePage(ref) + path }))}
              />
              {children}
            </ControlPlaneContext>
          )}
        </Loaded>
      )}
    </Page>
  );
}

function Actions({ controlPlane }: { controlPlane: ControlPlaneDetail }): ReactNode {
  const [open, setOpen] = useState<'edit' | 'delete'>();
  const close = (): void => setOpen(undefined);
  const { denied, deletion } = controlPlane;
  return (
    <ControlPlaneContext value={controlPlane}>
      <Button denied={denied.edit} onClick={() => setOpen('edit')}>
        <Pencil /> Edit
      </Button>
      <MoveLink namespace={controlPlane.namespace} name={controlPlane.name} />
      <Button denied={deletion ? 'It is already being deleted.' : denied.delete} onClick={() => setOpen('delete')}>
        <Trash2 /> Delete
      </Button>
      {open === 'edit' && <EditDialog controlPlane={controlPlane} onClose={close} />}
      {open === 'delete' && <DeleteDialog controlPlane={controlPlane} onClose={close} />}
    </ControlPlaneContext>
  );
}
