import clsx from 'clsx';
import { Building2, ChevronRight, Folder, SearchX } from 'lucide-react';
import Link from 'next/link';
import { useMemo, useState, type ReactNode } from 'react';
import { STATUSES } from '@/lib/fleet/status';
import { count } from '@/lib/numbers';
import { tenantPath } from '@/lib/paths';
import type { TenantRow } from '@/lib/tenants/api';
import { outline, type OutlineRow } from '@/lib/tenants/outline';
import { Bar } from '../ui/bar';
import { Button } from '../ui/button';
import { Shortened } from '../ui/identifier';
import { EmptyState } from '../ui/states';
import { Badge, STATUS_LOOKS, Tag } from '../ui/status';

/** Lines drawn at a time. A tree with no more tenants than this starts fully open. */
const PAGE = 100;
/** Deeper levels are numbered instead, so that a name keeps its room. */
const MAX_INDENT = 6;
const COLUMNS = 'grid grid-cols-2 items-center gap-x-4 px-2 md:grid-cols-[minmax(0,1fr)_14rem_11rem]';

export function TenantTree({ tenants, search = '' }: { tenants: TenantRow[]; search?: string }): ReactNode {
  const [toggled, setToggled] = useState<ReadonlyMap<string, boolean>>(new Map());
  const [more, setMore] = useState({ search, limit: PAGE });
  const limit = more.search === search ? more.limit : PAGE;
  const rows = useMemo(() => {
    const onlyTop = tenants.filter(({ parent }) => !parent).length === 1 ? tenants[0]?.name : undefined;
    return outline(tenants, search, (name) => toggled.get(name) ?? (tenants.length <= PAGE || name === onlyTop));
  }, [tenants, search, toggled]);
  if (rows.length === 0) return <EmptyState icon={SearchX} title="No tenant matches" />;

  return (
    <>
      <div aria-hidden className={clsx(COLUMNS, 'h-9 border-b text-xs font-medium text-muted max-md:hidden')}>
        <span className="pl-2">Tenant</span>
        <span>Health</span>
        <span>Control planes</span>
      </div>
      <ul aria-label="Tenants" className="divide-y">
        {rows.slice(0, limit).map((row) => (
          <Line
            key={row.tenant.name}
            row={row}
            onToggle={
              search.trim() ? undefined : () => setToggled(new Map(toggled).set(row.tenant.name, !row.expanded))
            }
          />
        ))}
      </ul>
      {rows.length > limit && (
        <div className="flex items-center justify-end gap-2 border-t p-1.5 text-xs text-muted tabular-nums">
          {count(limit)} of {count(rows.length)}
          <Button tone="quiet" onClick={() => setMore({ search, limit: limit + PAGE })}>
            Show more
          </Button>
        </div>
      )}
    </>
  );
}

function Line({ row, onToggle }: { row: OutlineRow; onToggle?(): void }): ReactNode {
  const { tenant, depth, projects, expanded, context } = row;
  const Icon = tenant.kind === 'organisation' ? Building2 : Folder;
  return (
    <li aria-level={depth + 1} className={clsx(COLUMNS, 'hover:bg-raised/60 max-md:pb-2')}>
      <div className="flex h-10 min-w-0 items-center gap-1.5 max-md:col-span-2">
        {Array.from({ length: Math.min(depth, MAX_INDENT) }, (_, level) => (
          <span key={level} aria-hidden className="ml-3 h-full shrink-0 border-l md:w-1.5" />
        ))}
        {projects > 0 ? (
          <button
            type="button"
            aria-label={`Projects of ${tenant.name}`}
            aria-expanded={expanded}
            disabled={!onToggle}
            onClick={onToggle}
            className="grid size-6 shrink-0 place-items-center rounded text-muted enabled:hover:bg-line disabled:cursor-default"
          >
            <ChevronRight className={clsx('size-3.5', expanded && 'rotate-90')} />
          </button>
        ) : (
          <span className="w-6 shrink-0" />
        )}
        <Icon aria-hidden className="size-4 shrink-0 text-muted" strokeWidth={1.75} />
        <Link
          href={tenantPath(tenant.name)}
          prefetch={false}
          className={clsx('relative flex min-w-0 py-1 hover:underline', context ? 'text-muted' : 'font-medium')}
        >
          <Shortened value={tenant.name} />
        </Link>
        {tenant.displayName && <span className="min-w-0 flex-1 truncate text-muted">{tenant.displayName}</span>}
        <span className="flex shrink-0 items-center gap-1.5 text-xs text-muted tabular-nums">
          {depth > MAX_INDENT && `level ${depth + 1}`}
          {projects > 0 && !expanded && <span title="Projects">+{count(projects)}</span>}
          {tenant.hnc && <Tag>HNC</Tag>}
        </span>
      </div>
      <div className="max-md:pl-2">
        <Health tenant={tenant} />
      </div>
      <QuotaUse tenant={tenant} />
    </li>
  );
}

function Health({ tenant: { health, controlPlanes } }: { tenant: TenantRow }): ReactNode {
  if (controlPlanes === 0) return <span className="text-muted">No control planes</span>;
  return (
    <span className="flex flex-wrap gap-x-3 tabular-nums">
      {STATUSES.filter((status) => health[status] > 0).map((status) => (
        <Badge key={status} {...STATUS_LOOKS[status]} word={`${count(health[status])} ${status}`} />
      ))}
    </span>
  );
}

function QuotaUse({ tenant: { controlPlanes, quota, limitedBy } }: { tenant: TenantRow }): ReactNode {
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
