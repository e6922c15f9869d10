'use client';

import type { ReactNode } from 'react';
import type { ControlPlaneDetail } from '@/lib/control-planes/api';
import type { PendingDeletion } from '@/lib/control-planes/deletion';
import type { UrlKind } from '@/lib/endpoints/urls';
import { controlPlanePage } from '@/lib/paths';
import { findingCodeOf } from '@/lib/problems/catalogue';
import { NameSet } from '../shared/anatomy';
import { useControlPlane, useOwnFindings } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card, Facts } from '../ui/card';
import { Address, Identifier } from '../ui/identifier';
import { Problems } from '../ui/problems';
import { Tag } from '../ui/status';
import { RelativeTime, useNow } from '../ui/time';
import { LifetimeCard } from './lifetime-card';
import { SizeCard } from './size-card';

const URL_TITLES = { external: 'External', internal: 'Internal', join: 'Join' };

/** The cards that other features make. */
type Props = Record<
  'findings' | 'connect' | 'contents' | 'controllers' | 'addons' | 'access' | 'lineage' | 'requests',
  ReactNode
>;

export function Overview({
  findings,
  connect,
  contents,
  controllers,
  addons,
  access,
  lineage,
  requests,
}: Props): ReactNode {
  const controlPlane = useControlPlane();
  const { className, labels = {}, createdAt, lastUsedAt, holdsClaim, deletion, problems, names } = controlPlane;
  const reported: unknown[] = useOwnFindings().flatMap(({ code, severity }) => (severity === 'info' ? [] : code));
  const neverOrUnknown = controlPlane.lastUseUnknown
    ? 'Unknown, since its record cannot be read'
    : 'Never through Planedeck';
  const awaitsAddons = ['ApplyingAddons', 'AddonFailed'].includes(controlPlane.reason);
  const isSetUp = controlPlane.status === 'ready' || awaitsAddons;
  const tags = Object.entries(labels).map(([key, value]) => <Tag key={key}>{`${key}=${value}`}</Tag>);
  return (
    <>
      {deletion && <PendingDeletionNote deletion={deletion} />}
      <Problems problems={problems.filter(({ code }) => !reported.includes(findingCodeOf(code)))} />
      {findings}
      {['Cloning', 'CloneFailed'].includes(controlPlane.reason) && (
        <Callout
          tone={controlPlane.status === 'failing' ? 'bad' : 'info'}
          action={<ButtonLink href={`${controlPlanePage(controlPlane)}/snapshots`}>Open Snapshots</ButtonLink>}
        >
          <Explained reason={controlPlane.reason} />
        </Callout>
      )}
      {awaitsAddons && (
        <Callout tone={controlPlane.status === 'failing' ? 'bad' : 'info'}>
          <Explained reason={controlPlane.reason} />
        </Callout>
      )}
      {awaitsAddons && addons}
      {!isSetUp && <Conditions controlPlane={controlPlane} />}
      <div className="grid grid-cols-1 gap-4 xl:grid-cols-2">
        {connect}
        <LifetimeCard />
        {contents}
        {access}
        {controllers}
        {!awaitsAddons && addons}
      </div>
      <h2 className="mt-2 text-base font-semibold">Details</h2>
      <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-2">
        <div className="grid grid-cols-1 gap-4">
          <Card title="Settings">
            <Facts
              facts={{
                Class: className,
                ...(!holdsClaim && { Claim: 'It does not own its cluster path.' }),
                Labels: tags.length > 0 ? <span className="flex flex-wrap gap-1">{tags}</span> : undefined,
                Created: <RelativeTime at={createdAt} />,
                Creator: controlPlane.createdBy ?? 'Not recorded',
                'Last used': lastUsedAt ? <RelativeTime at={lastUsedAt} /> : neverOrUnknown,
              }}
            />
          </Card>
          {requests}
          <SizeCard />
          {lineage}
          {isSetUp && <Conditions controlPlane={controlPlane} />}
        </div>
        <div className="grid grid-cols-1 gap-4">
          <Endpoints controlPlane={controlPlane} />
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

function Endpoints({ controlPlane: { endpoints } }: { controlPlane: ControlPlaneDetail }): ReactNode {
  const uses = new Map<string, { kinds: string[]; fault?: string }>();
  for (const [kind, title] of Object.entries(URL_TITLES)) {
    const resolved = endpoints?.[kind as UrlKind];
    if (!resolved) continue;
    const text = resolved.url ?? resolved.written;
    const fault = resolved.url === null ? `${resolved.field} is not a URL` : undefined;
    uses.set(text, { kinds: [...(uses.get(text)?.kinds ?? []), title], fault });
  }
  return (
    <Card title="Endpoints">
      {!endpoints && (
        <p className="text-muted">You need the permission &quot;get&quot; on controlplaneendpoints to see its URLs.</p>
      )}
      {endpoints && uses.size === 0 && <p className="text-muted">It has no URL yet.</p>}
      {[...uses].map(([url, { kinds, fault }]) => (
        <div key={url}>
          <p className="text-xs text-muted">{kinds.join(' · ')}</p>
          <Identifier value={url}>
            <Address value={url} />
          </Identifier>
          {fault && <p className="text-xs text-bad">{fault}</p>}
        </div>
      ))}
    </Card>
  );
}

const STUCK_AFTER_MS = 60_000;

function PendingDeletionNote({ deletion: { since, finalizers } }: { deletion: PendingDeletion }): ReactNode {
  const stuck = useNow() - Date.parse(since) > STUCK_AFTER_MS;
  return (
    <Callout tone={stuck ? 'warn' : 'info'} title={stuck ? 'Its deletion is stuck' : 'It is being deleted'}>
      <p>
        Deletion began <RelativeTime at={since} />, and is waiting for:
      </p>
      <ul className="mt-1 grid gap-1.5">
        {finalizers.map(({ name, why, ifForced }) => (
          <li key={name}>
            <code className="font-medium">{name}</code>. {why}{' '}
            <span className="text-muted">If it is removed by hand: {ifForced}</span>
          </li>
        ))}
      </ul>
    </Callout>
  );
}
