'use client';

import type { ReactNode } from 'react';
import { CP } from '@/lib/contract/call';
import { useCall } from '../api/client';
import { POLLED } from '../api/queries';
import { Causes } from '../shared/causes';
import { Loaded } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';
import { RegistrationsCard } from './registrations-card';
import { UrlCard } from './url-card';
import { Fixes } from '../shared/fix-button';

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
