'use client';

import { Lock } from 'lucide-react';
import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { useControlPlane } from '../shared/control-plane-context';
import { IncompleteUsage, InsideCredentials } from '../shared/issued-access';
import { Card } from '../ui/card';
import { EmptyState, Loaded, shownData } from '../ui/states';
import { ConnectCard } from './connect';
import { EntitlementTable } from './entitlement-table';
import { KubeconfigCard } from './kubeconfig-card';
import { TokensCard } from './tokens-card';

export function AccessTab(): ReactNode {
  const params = useControlPlane();
  const { denied } = params;
  const hasTokens = !denied.view || !denied.tokens;
  const access = useCall(`GET ${CP}/{name}/access`, hasTokens ? { params } : null, {
    refetchInterval: POLLED.refetchInterval,
    gcTime: 0,
  });
  if (!hasTokens) {
    return (
      <Card flush>
        <EmptyState icon={Lock} title="You cannot connect to this control plane">
          {denied.view}
        </EmptyState>
      </Card>
    );
  }

  const credentials = shownData(access)?.credentials ?? [];
  return (
    <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
      <div className="grid grid-cols-1 gap-4">
        <ConnectCard />
        <TokensCard access={access} />
        {credentials.length > 0 && (
          <Card title="Made inside">
            <p className="text-muted">
              These can let someone in without Planedeck, so no revocation reaches them. Delete what is not needed any
              more.{denied.tokens && ' This lists only what you made. Owners can see what others made.'}
            </p>
            <InsideCredentials items={credentials.map((each) => ({ ...each, controlPlane: params }))} />
          </Card>
        )}
      </div>
      <div className="grid grid-cols-1 gap-4">
        <WhoCanGetIn />
        {shownData(access)?.incomplete && <IncompleteUsage />}
        <KubeconfigCard downloads={shownData(access)?.downloads ?? []} />
      </div>
    </div>
  );
}

function WhoCanGetIn(): ReactNode {
  const params = useControlPlane();
  const entitlements = useCall(`GET ${CP}/{name}/entitlements`, params.denied.tokens ? null : { params }, {
    gcTime: 0,
  });
  return (
    <Card title="Who can get in" flush>
      {params.denied.tokens ? (
        <p className="p-4 text-muted">
          You have {params.denied.admin ? 'view' : 'admin'} access. Owners can see who else does.
        </p>
      ) : (
        <>
          <Loaded query={entitlements}>
            {({ items }) => <EntitlementTable rows={items} empty="No binding here lets anyone in" />}
          </Loaded>
          <p className="border-t px-4 py-2.5 text-xs text-muted">
            Platform admins can get in too, and so can whoever holds a named token.
          </p>
        </>
      )}
    </Card>
  );
}
