'use client';

import type { ReactNode } from 'react';
import { USE_PRECISION_MS } from '@/lib/access/usage';
import type { UrlKind } from '@/lib/endpoints/urls';
import { NameSet } from '../shared/anatomy';
import { useControlPlane } from '../shared/control-plane-context';
import { Explained } from '../shared/explained';
import { Callout } from '../ui/callout';
import { Facts } from '../ui/card';
import { Address, Identifier } from '../ui/identifier';
import { Section } from '../ui/section';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';
import { PolicySummary } from './policy-summary';

const URL_TITLES = { external: 'External', internal: 'Internal', join: 'Join' };

export function LastUse(): ReactNode {
  const { lastUsedAt, lastUseUnknown } = useControlPlane();
  if (lastUseUnknown) return 'Its last use is unknown, because the record of it cannot be read.';
  if (!lastUsedAt) return 'Nobody has used it with kubectl through Planedeck yet.';
  return (
    <>
      Last used through Planedeck <RelativeTime at={lastUsedAt} />, to within {USE_PRECISION_MS / 60_000} minutes.
    </>
  );
}

export function Settings(): ReactNode {
  const controlPlane = useControlPlane();
  const { className, labels = {}, createdAt, createdBy, holdsClaim } = controlPlane;
  const tags = Object.entries(labels).map(([key, value]) => <Tag key={key}>{`${key}=${value}`}</Tag>);
  return (
    <Section title="Settings">
      <Facts
        facts={{
          Class: className,
          Deletion: <PolicySummary controlPlane={controlPlane} />,
          ...(!holdsClaim && { Claim: 'It does not own its cluster path.' }),
          Labels: tags.length > 0 ? <span className="flex flex-wrap gap-1">{tags}</span> : undefined,
          Created: <RelativeTime at={createdAt} />,
          Creator: createdBy ?? 'Not recorded',
          Use: <LastUse />,
        }}
      />
    </Section>
  );
}

export function Names(): ReactNode {
  return (
    <Section title="Names">
      <NameSet names={useControlPlane().names} />
    </Section>
  );
}

export function Conditions(): ReactNode {
  const { conditions, unreported } = useControlPlane();
  return (
    <Section title="Conditions">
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
            <span className="text-xs text-muted">
              <RelativeTime at={condition.lastTransitionTime} />
            </span>
          </div>
          {condition.type === 'Ready' && !unreported && <Explained reason={condition.reason} />}
          {condition.message && <p className="text-xs text-muted">The operator says: {condition.message}</p>}
        </div>
      ))}
    </Section>
  );
}

export function Endpoints(): ReactNode {
  const { endpoints } = useControlPlane();
  const uses = new Map<string, { kinds: string[]; fault?: string }>();
  for (const [kind, title] of Object.entries(URL_TITLES)) {
    const resolved = endpoints?.[kind as UrlKind];
    if (!resolved) continue;
    const text = resolved.url ?? resolved.written;
    const fault = resolved.url === null ? `${resolved.field} is not a URL` : undefined;
    uses.set(text, { kinds: [...(uses.get(text)?.kinds ?? []), title], fault });
  }
  return (
    <Section title="Endpoints">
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
    </Section>
  );
}
