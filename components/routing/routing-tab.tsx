'use client';

import type { ReactNode } from 'react';
import type { RoutingResponse } from '@/lib/routing/api';
import { POLL_MS } from '../api/use-polled';
import { useControlPlaneQuery } from '../control-plane/queries';
import { FindingList } from '../findings/finding-list';
import { useFindings } from '../findings/queries';
import { Card } from '../ui/card';
import { Loaded } from '../ui/states';
import { useRouteRef } from '../ui/use-route-ref';
import { Causes } from './causes';
import { UrlCard } from './url-card';
import { RegistrationsCard } from './registrations-card';

const SHOWN_ORDER = ['external', 'internal', 'join'] as const;

export function RoutingTab(): ReactNode {
  const routing = useControlPlaneQuery<RoutingResponse>('/routing', { refetchInterval: POLL_MS });
  const findings = useFindings(useRouteRef()).data?.items.filter(({ kind }) => kind === 'ControlPlane') ?? [];
  return (
    <Loaded query={routing}>
      {(data) => (
        <>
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
              {findings.length > 0 && (
                <Card title="Findings" flush>
                  <FindingList findings={findings} hideSubject />
                </Card>
              )}
              <RegistrationsCard registrations={data.registrations} />
            </div>
          </div>
        </>
      )}
    </Loaded>
  );
}
