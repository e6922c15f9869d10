'use client';

import { useQueryClient } from '@tanstack/react-query';
import { FolderInput, Plus, Trash2 } from 'lucide-react';
import { useParams, useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { tenantPath } from '@/lib/paths';
import type { TenantDetail } from '@/lib/tenants/api';
import { useCall } from '../api/client';
import { write } from '../api/use-change';
import { Page } from '../shared/page';
import { Callout } from '../ui/callout';
import { DialogButton } from '../ui/dialog-button';
import { Checkbox } from '../ui/field';
import { ChangeDialog } from '../ui/change-dialog';
import { Loaded, shownData } from '../ui/states';
import { Tag } from '../ui/status';
import { Tabs } from '../ui/tabs';
import { AdoptDialog, CreateDialog } from './placing-dialogs';
import { TenantContext, warningsKey } from './queries';

const TABS = [
  { name: 'Overview', path: '' },
  { name: 'Members', path: '/members' },
  { name: 'Inheritance', path: '/inheritance' },
  { name: 'Uploads', path: '/uploads' },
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
        <Callout tone="warn" title="It was created, with a warning">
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
  const { denied } = tenant;
  return (
    <>
      <DialogButton denied={denied.move} dialog={<AdoptDialog tenant={tenant} />}>
        <FolderInput /> Move
      </DialogButton>
      <DialogButton denied={denied.delete} dialog={<DeleteDialog tenant={tenant} />}>
        <Trash2 /> Delete
      </DialogButton>
      <DialogButton tone="primary" denied={denied.createProject} dialog={<CreateDialog parent={tenant.name} />}>
        <Plus /> New project
      </DialogButton>
    </>
  );
}

function DeleteDialog({ tenant }: { tenant: TenantDetail }): ReactNode {
  const { name, uid, parent, adopted, denied } = tenant;
  const router = useRouter();
  const [keepNamespace, setKeepNamespace] = useState(adopted && !denied.release);

  return (
    <ChangeDialog
      title={`Delete ${name}`}
      name={name}
      verb={keepNamespace ? 'Take out of the tree' : 'Delete'}
      change={write('DELETE /tenants/{name}', { params: { name }, query: { uid, keepNamespace } })}
      onDone={() => router.push(parent ? tenantPath(parent) : '/tenants')}
    >
      {!denied.release && (
        <Checkbox value={keepNamespace} onChange={setKeepNamespace}>
          Keep the namespace
        </Checkbox>
      )}
      {keepNamespace && (
        <p>Its quota is removed. The namespace stays, with its own members and everything else in it.</p>
      )}
    </ChangeDialog>
  );
}
