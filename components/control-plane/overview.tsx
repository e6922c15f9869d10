'use client';

import type { ReactNode } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { ResolvedUrl } from '@/lib/endpoints/api';
import { controlPlanePage } from '@/lib/paths';
import { NameSet } from '../shared/anatomy';
import { useControlPlane } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { ButtonLink } from '../ui/button-link';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Identifier } from '../ui/identifier';
import { Problems } from '../ui/problems';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { LifetimeCard } from './lifetime-card';
import { PendingDeletionNote } from './pending-deletion';
import { PolicySummary } from './policy-summary';

export function Overview({ lineage }: { lineage: ReactNode }): ReactNode {
  const controlPlane = useControlPlane();
  const { className, labels = {}, createdAt, lastUsedAt, holdsClaim, deletion, problems, names } = controlPlane;
  const tags = Object.entries(labels).map(([key, value]) => <Tag key={key}>{`${key}=${value}`}</Tag>);
  return (
    <>
      {deletion && <PendingDeletionNote deletion={deletion} />}
      <Problems problems={problems} />
      {['Cloning', 'CloneFailed'].includes(controlPlane.reason) && (
        <Callout
          tone={controlPlane.status === 'failing' ? 'bad' : 'info'}
          action={<ButtonLink href={`${controlPlanePage(controlPlane)}/snapshots`}>Open Snapshots</ButtonLink>}
        >
          <Explained reason={controlPlane.reason} />
        </Callout>
      )}
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
        <div className="grid grid-cols-1 gap-4">
          <Conditions controlPlane={controlPlane} />
          <Endpoints controlPlane={controlPlane} />
        </div>
        <div className="grid grid-cols-1 gap-4">
          <LifetimeCard />
          {lineage}
          <Card title="Settings">
            <Facts
              facts={{
                Class: className,
                'On deletion': <PolicySummary controlPlane={controlPlane} />,
                Claim: holdsClaim
                  ? 'It holds the claim on its cluster path.'
                  : 'It does not hold the claim on its cluster path.',
                Labels: tags.length > 0 ? <span className="flex flex-wrap gap-1">{tags}</span> : undefined,
                Created: <RelativeTime at={createdAt} />,
                Creator: controlPlane.createdBy ?? 'Not recorded',
                'Last used': lastUsedAt ? <RelativeTime at={lastUsedAt} /> : 'Never through Planedeck',
              }}
            />
          </Card>
          <Card title="Names">
            <NameSet names={names} />
          </Card>
        </div>
      </div>
    </>
  );
}

function Conditions({ controlPlane: { conditions, unreported } }: { controlPlane: ControlPlaneDetail }): ReactNode {
  return (
    <Card title="Conditions">
      {unreported && (
        <Callout tone="info" title={unreported.meaning}>
          {unreported.remedy}
        </Callout>
      )}
      {conditions.map((condition) => (
        <div key={condition.type} className="grid gap-1 wrap-anywhere">
          <div className="flex flex-wrap items-baseline gap-2">
            <span className="font-medium">
              {condition.type}: {condition.status}
            </span>
            <Tag>{condition.reason}</Tag>
            <span className="ml-auto text-xs text-muted">
              <RelativeTime at={condition.lastTransitionTime} />
            </span>
          </div>
          {condition.type === 'Ready' && !unreported && <Explained reason={condition.reason} />}
          {condition.message && <p className="text-xs text-muted">The operator says: {condition.message}</p>}
        </div>
      ))}
    </Card>
  );
}

function Endpoints({ controlPlane: { endpoints, endpointName } }: { controlPlane: ControlPlaneDetail }): ReactNode {
  const show = (resolved: ResolvedUrl | undefined): ReactNode =>
    resolved && (
      <>
        <Identifier value={resolved.url ?? resolved.written}>
          <span className="font-mono break-all">{resolved.url ?? resolved.written}</span>
        </Identifier>
        <p className="text-xs text-muted">
          {resolved.url === null ? `${resolved.field} is not a URL` : `from ${resolved.field}`}
        </p>
      </>
    );
  return (
    <Card title="Endpoints">
      {endpoints ? (
        <Facts
          facts={{
            Endpoint: endpointName && <Identifier value={endpointName} />,
            External: show(endpoints.external),
            Internal: show(endpoints.internal),
            Join: show(endpoints.join),
          }}
        />
      ) : (
        <p className="text-muted">You need the permission &quot;get&quot; on controlplaneendpoints to see its URLs.</p>
      )}
    </Card>
  );
}
