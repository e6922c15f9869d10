'use client';

import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import type { RegistrationRouting, Target } from '@/lib/operator/api';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Causes } from '../shared/causes';
import { Fixes } from '../shared/fix-button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { Loaded } from '../ui/states';
import { useRouteRef } from '../ui/use-url-state';
import { UrlCard } from './url-card';
import { UrlText } from './links';

const SHOWN_ORDER = ['external', 'internal', 'join'] as const;

export function RoutingTab({ findings }: { findings: ReactNode }): ReactNode {
  const routing = useCall(
    `GET ${CP}/{name}/routing`,
    { params: useRouteRef() },
    { refetchInterval: POLLED.refetchInterval },
  );
  return (
    <Loaded query={routing}>
      {(data) => (
        <Fixes>
          <Causes causes={data.causes} />
          <div className="grid grid-cols-1 items-start gap-4 2xl:grid-cols-[minmax(0,1fr)_26rem]">
            <div className="grid grid-cols-1 gap-4">
              {SHOWN_ORDER.map((kind) => (
                <UrlCard
                  // A live check of one URL says nothing of the next.
                  key={`${kind} ${data[kind].url}`}
                  kind={kind}
                  trace={data[kind]}
                  checkRefusal={data.checkRefusals[kind]}
                />
              ))}
            </div>
            <div className="grid grid-cols-1 gap-4">
              {findings}
              <RegistrationsCard registrations={data.registrations} />
            </div>
          </div>
        </Fixes>
      )}
    </Loaded>
  );
}

function RegistrationsCard({ registrations }: { registrations: RegistrationRouting[] | null }): ReactNode {
  return (
    <Card title="Registrations">
      {registrations === null && (
        <p className="text-muted">You need the permission &quot;list&quot; on Registrations.</p>
      )}
      {registrations?.length === 0 && <p className="text-muted">Nothing is registered with this control plane.</p>}
      {registrations?.map(({ name, source, resolved, current, stale }) => (
        <div key={name} className="grid grid-cols-1 gap-2">
          <h3 className="font-medium">
            <Identifier value={name} />
          </h3>
          <Facts facts={{ ...factsOf(resolved), From: source }} />
          {stale && (
            <Callout tone="warn" title="Stale: edit it, and the operator resolves it to this">
              <Facts facts={factsOf(current)} />
            </Callout>
          )}
        </div>
      ))}
    </Card>
  );
}

function factsOf({ endpoint, secret }: Target): Record<string, ReactNode> {
  return {
    Endpoint: endpoint ? <UrlText url={endpoint} /> : undefined,
    Secret: secret ? <Identifier value={secret} /> : undefined,
  };
}
