'use client';

import { SearchX, ShieldCheck, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { FindingsResponse } from '@/lib/findings/api';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { count } from '@/lib/numbers';
import { CODES, FINDING_CODES } from '@/lib/problems/catalogue';
import { SEVERITIES } from '@/lib/problems/severity';
import { UNGUARDED } from '@/lib/status/checks';
import { useCall } from '../api/client';
import { POLLED, useSession } from '../api/queries';
import { CatchingUp, Causes } from '../shared/causes';
import { SeverityBadge } from '../shared/severity';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { SearchBox, Select } from '../ui/field';
import { Shortened } from '../ui/identifier';
import { OffsetPager } from '../ui/pager';
import { EmptyState, Loaded, NoAccess } from '../ui/states';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { FindingList, OpenResolution } from './finding-list';
import { FindingsFrame } from './findings-frame';
import { ResolveDialog } from './resolve-dialog';

type Key = 'q' | 'severity' | 'code' | 'namespace' | 'name' | 'offset';

export function FindingsPage(): ReactNode {
  const [{ resolve, ...view }, setView] = useUrlState<Key | 'resolve'>();
  const query = new URLSearchParams({ ...view, grouped: 'true', limit: String(DEFAULT_PAGE_SIZE) });
  const findings = useCall('GET /findings', { query }, POLLED);
  const { data } = findings;
  const unguarded = useSession().data?.unguarded;
  // An admin has the operator among the findings, and one fault is shown once.
  const causes = data?.causes.filter(({ id }) => id !== 'operator' || !data.codes.OperatorNotRunning);
  return (
    <FindingsFrame>
      <CatchingUp stale={data?.stale} />
      {unguarded && !data?.codes.WebhookMissing && (
        <Callout tone="warn" title={UNGUARDED.summary}>
          {UNGUARDED.remedy}
        </Callout>
      )}
      <Causes causes={causes} />
      <Filters view={view} data={data} onChange={(changes) => setView({ offset: undefined, ...changes })} />
      <Card flush>
        <Loaded query={findings}>
          {({ items, total, forbidden }) => (
            <>
              {forbidden ? <NoAccess /> : total === 0 && <Nothing isFiltered={Object.keys(view).length > 0} />}
              <OpenResolution value={(clusterPath) => setView({ resolve: clusterPath })}>
                <FindingList findings={items} />
              </OpenResolution>
              <OffsetPager
                offset={Number(view.offset ?? 0)}
                total={total}
                onMove={(offset) => setView({ offset: offset ? String(offset) : undefined })}
              />
            </>
          )}
        </Loaded>
      </Card>
      <CloseDialog value={() => setView({ resolve: undefined })}>
        {resolve && <ResolveDialog key={resolve} clusterPath={resolve} />}
      </CloseDialog>
    </FindingsFrame>
  );
}

function Nothing({ isFiltered }: { isFiltered: boolean }): ReactNode {
  return isFiltered ? (
    <EmptyState icon={SearchX} title="No finding matches" />
  ) : (
    <EmptyState icon={ShieldCheck} title="No findings">
      Planedeck has noticed nothing wrong with the control planes that you can see.
    </EmptyState>
  );
}

interface FiltersProps {
  view: UrlState<Key>;
  data: FindingsResponse | undefined;
  onChange(changes: UrlState<Key>): void;
}

function Filters({ view, data, onChange }: FiltersProps): ReactNode {
  const subject = [view.namespace, view.name].filter(Boolean).join('/');
  const kinds = FINDING_CODES.filter((code) => data?.codes[code] || code === view.code);
  return (
    <div role="search" className="flex flex-wrap gap-2">
      {SEVERITIES.map((severity) => (
        <Button
          key={severity}
          aria-pressed={view.severity === severity}
          onClick={() => onChange({ severity: view.severity === severity ? undefined : severity, code: undefined })}
          className="aria-pressed:border-accent aria-pressed:bg-accent/6"
        >
          <SeverityBadge severity={severity} />
          <span className="font-normal text-muted tabular-nums">{data ? count(data.counts[severity]) : '–'}</span>
        </Button>
      ))}
      {subject && (
        <Button
          className="max-w-full"
          title="Show every control plane"
          onClick={() => onChange({ namespace: undefined, name: undefined })}
        >
          <Shortened value={subject} /> <X className="shrink-0" />
        </Button>
      )}
      <SearchBox
        placeholder="Search names and messages"
        className="flex-1 basis-56"
        value={view.q}
        onChange={(q) => onChange({ q })}
      />
      <div className="w-full sm:w-80">
        <Select
          aria-label="Kind of finding"
          none="All kinds"
          options={kinds.map((code) => [code, `${CODES[code].finding.title} (${data?.codes[code] ?? 0})`])}
          value={view.code ?? ''}
          onChange={(code) => onChange({ code, severity: undefined })}
        />
      </div>
    </div>
  );
}
