'use client';

import { FolderInput, Network, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { send } from '../api/client';
import { useReadOnlyDenial, useSession } from '../api/queries';
import { DownloadButton } from '../shared/export-button';
import { Page } from '../shared/page';
import { HelpAdvice } from '../shared/welcome';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { SearchBox } from '../ui/field';
import { EmptyState, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Deletions } from './deletions';
import { AdoptDialog, CreateDialog } from './placing-dialogs';
import { useTenants } from './queries';
import { TenantTree } from './tenant-tree';
import { Callout } from '../ui/callout';

export function TenantsPage(): ReactNode {
  const tenants = useTenants();
  const [{ q }, setFilters] = useUrlState<'q'>();
  const readOnly = useReadOnlyDenial();
  const denied = tenants.data?.denied.createOrganisation;

  return (
    <Page
      title="Tenants"
      description="Organisations and their projects, which inherit members and share quota."
      actions={
        tenants.data && (
          <>
            {tenants.data.denied.export === null && (
              <DownloadButton fileName="organisations.yaml" request={() => send('GET /organisations.yaml', {})}>
                Export for Git
              </DownloadButton>
            )}
            <DialogButton denied={readOnly} dialog={<AdoptDialog />}>
              <FolderInput /> Adopt a namespace
            </DialogButton>
            <DialogButton tone="primary" denied={denied} dialog={<CreateDialog />}>
              <Plus /> New organisation
            </DialogButton>
          </>
        )
      }
    >
      {tenants.data?.stalled.map(({ name, message }) => (
        <Callout key={name} tone="warn" title={`The Organisation ${name} cannot be applied in full`}>
          {message}
        </Callout>
      ))}
      <Deletions />
      <SearchBox
        placeholder="Search tenants"
        className="max-w-sm"
        value={q}
        onChange={(text) => setFilters({ q: text })}
      />
      <Card flush>
        <Loaded query={tenants}>
          {({ items }) =>
            items.length > 0 ? <TenantTree tenants={items} search={q} /> : <NoTenants denied={denied} />
          }
        </Loaded>
      </Card>
    </Page>
  );
}

function NoTenants({ denied }: { denied?: string | null }): ReactNode {
  const isWaiting = Boolean(useSession().data?.unlinked);
  const say = (title: string, advice: ReactNode): ReactNode => (
    <EmptyState icon={Network} title={title}>
      {advice}
    </EmptyState>
  );
  if (isWaiting)
    return say(
      'Your tenants are waiting for a relink',
      'They come back once a platform admin has relinked them, on the Status page.',
    );
  if (denied) return say('You are not a member of any tenant', <HelpAdvice />);
  return say('No tenants yet', 'Create an organisation, or adopt a namespace that you already have.');
}
