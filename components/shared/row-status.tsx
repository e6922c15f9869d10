import { Snowflake } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { plural } from '@/lib/numbers';
import { explainReason } from '@/lib/operator/explain';
import { withQuery } from '@/lib/paths';
import { Badge, STATUS_LOOKS } from '../ui/status';
import { HomeLink, type Homed } from './home-link';
import { SeverityBadge } from './severity';

type Props = Pick<FleetRow, 'namespace' | 'name' | 'status' | 'reason' | 'findings' | 'freeze'> & Homed;

/** A control plane's status beside its findings. Ready is not shown in green if a finding is critical. */
export function RowStatus({ namespace, name, status, reason, findings, freeze, cluster }: Props): ReactNode {
  const isMisleading = status === 'ready' && findings?.severity === 'critical';
  return (
    <div className="flex flex-wrap items-center gap-x-2 py-1" title={explainReason(reason)?.meaning}>
      <Badge {...STATUS_LOOKS[status]} {...(isMisleading && { colour: 'text-muted' })} />
      {freeze && (
        <span className="flex max-w-full min-w-0 items-center gap-1.5" title={freeze.reason}>
          <Badge Icon={Snowflake} word="Frozen" colour="text-warn" />
          <span className="max-w-48 truncate text-xs text-muted">{freeze.reason}</span>
        </span>
      )}
      {findings && (
        <HomeLink
          cluster={cluster}
          href={withQuery('/findings', { namespace, name })}
          title={plural(findings.count, 'finding')}
          className="inline-flex h-6 shrink-0 items-center gap-1 rounded-md border px-1.5 text-xs hover:border-accent"
        >
          <SeverityBadge severity={findings.severity} />
          {findings.count > 1 && <span className="text-muted">+{findings.count - 1}</span>}
        </HomeLink>
      )}
      {(status === 'pending' || status === 'failing') && (
        <span className="max-w-full truncate text-xs text-muted">{reason}</span>
      )}
    </div>
  );
}
