'use client';

import { useQueryClient } from '@tanstack/react-query';
import { FolderInput, Plus, Trash2 } from 'lucide-react';
import { useParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import type { TenantDetail } from '@/lib/tenants/api';
import { useCall } from '../api/client';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Loaded, shownData } from '../ui/states';
import { Tag } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { AdoptDialog } from './adopt-dialog';
import { CreateDialog } from './create-dialog';
import { DeleteDialog } from './delete-dialog';
import { TenantContext, warningsKey } from './queries';

const TABS = [
  { name: 'Overview', path: '' },
  { name: 'Members', path: '/members' },
  { name: 'Inheritance', path: '/inheritance' },
  { name: 'Activity', path: '/activity' },
];
const ANCESTORS_SHOWN = 3;

export function TenantFrame({ children }: { children: ReactNode }): ReactNode {
  const name = decodeURIComponent(useParams<{ name: string }>().name);
  const query = useCall('GET /tenants/{name}', { params: { name } }, { gcTime: 0 });
  const warnings = useQueryClient().getQueryData<string[]>(warningsKey(name)) ?? [];
  const shown = shownData(query);
  const ancestors = shown?.ancestors.slice(-ANCESTORS_SHOWN) ?? [];

  return (
    <Page
      trail={[
        { name: 'Tenants', href: '/tenants' },
        ...ancestors.map((each) => ({ name: each, href: tenantPath(each) })),
      ]}
      title={name}
      beside={shown && <Tag>{shown.hnc ? `HNC ${shown.kind}` : shown.kind}</Tag>}
      actions={shown && <Actions tenant={shown} />}
    >
      {warnings.length > 0 && (
        <Callout tone="warn" title="It was created, but not all went as asked">
          {warnings.join(' ')}
        </Callout>
      )}
      <Loaded query={query}>
        {(tenant) => (
          <TenantContext value={tenant}>
            <Tabs label="Tenant" tabs={TABS.map((tab) => ({ name: tab.name, href: tenantPath(name) + tab.path }))} />
            {children}
          </TenantContext>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ tenant }: { tenant: TenantDetail }): ReactNode {
  const [open, setOpen] = useState<'create' | 'move' | 'delete'>();
  const close = (): void => setOpen(undefined);
  const { denied } = tenant;
  return (
    <>
      <Button denied={denied.move} onClick={() => setOpen('move')}>
        <FolderInput /> Move
      </Button>
      <Button denied={denied.delete} onClick={() => setOpen('delete')}>
        <Trash2 /> Delete
      </Button>
      <Button tone="primary" denied={denied.createProject} onClick={() => setOpen('create')}>
        <Plus /> New project
      </Button>
      {open === 'create' && <CreateDialog parent={tenant.name} onClose={close} />}
      {open === 'move' && <AdoptDialog tenant={tenant} onClose={close} />}
      {open === 'delete' && <DeleteDialog tenant={tenant} onClose={close} />}
    </>
  );
}
