import clsx from 'clsx';
import type { ReactNode } from 'react';
import { STATUSES } from '@/lib/fleet/status';
import { count } from '@/lib/numbers';
import type { TenantRow } from '@/lib/tenants/api';
import { Badge, STATUS_LOOKS } from '../ui/status';

export function Health({ tenant: { health, controlPlanes } }: { tenant: TenantRow }): ReactNode {
  if (controlPlanes === 0) return <span className="text-muted">No control planes</span>;
  return (
    <span className="flex flex-wrap gap-x-3 tabular-nums">
      {STATUSES.filter((status) => health[status] > 0).map((status) => (
        <Badge key={status} {...STATUS_LOOKS[status]} word={`${count(health[status])} ${status}`} />
      ))}
    </span>
  );
}

/** A bar of parts, which says nothing that the text beside it does not. */
export function Bar({ parts, of, className }: { parts: [number, string][]; of: number; className: string }): ReactNode {
  return (
    <span aria-hidden className={clsx('flex overflow-hidden rounded-full bg-line', className)}>
      {parts.map(([amount, colour]) => (
        <span
          key={colour}
          className={colour}
          style={{ width: `${Math.min(100, (100 * amount) / Math.max(1, of))}%` }}
        />
      ))}
    </span>
  );
}

export function QuotaUse({ tenant: { controlPlanes, quota, limitedBy } }: { tenant: TenantRow }): ReactNode {
  const used = count(controlPlanes);
  if (limitedBy) {
    const title = `The ResourceQuota ${limitedBy.name} allows its own namespace no more.`;
    return (
      <span title={title} className="tabular-nums">
        {used}, capped at {count(limitedBy.limit)} of its own
      </span>
    );
  }
  if (quota === null) return <span className="text-muted tabular-nums">{used}, no limit</span>;
  const colour = controlPlanes >= quota ? 'bg-warn' : 'bg-accent';
  return (
    <span className="flex items-center gap-2 whitespace-nowrap tabular-nums">
      <Bar parts={[[controlPlanes, colour]]} of={quota} className="h-1.5 w-16 shrink-0" />
      {used} of {count(quota)}
    </span>
  );
}
