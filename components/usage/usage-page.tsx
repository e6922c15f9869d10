'use client';

import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { SearchX, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { UsageReport } from '@/lib/usage/api';
import { USAGE_DAYS } from '@/lib/usage/days';
import { call, callKey, send } from '../api/client';
import { DownloadButton } from '../shared/export-button';
import { Page } from '../shared/page';
import { FirstControlPlane, Welcome } from '../shared/welcome';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { OffsetPager } from '../ui/pager';
import { EmptyState, Loaded } from '../ui/states';
import { useUrlState } from '../ui/use-url-state';
import { Amount } from './amount';
import { Chart, dayName } from './chart';
import { figureOf, FIGURES, REFRESH_MS, type UsageView } from './figures';
import { groupingOf, GROUPINGS, Ranking } from './ranking';

const FILTERS = { costCentre: 'Cost centre', namespace: 'Tenant', name: 'Control plane' } as const;
const FILTER_KEYS = Object.keys(FILTERS) as (keyof typeof FILTERS)[];

const queryOf = (view: UsageView, keys: (keyof UsageView)[]): URLSearchParams =>
  new URLSearchParams(keys.flatMap((key) => (view[key] ? [[key, view[key]]] : [])));

export function UsagePage(): ReactNode {
  const [view, setView] = useUrlState<keyof UsageView>();
  const input = { query: queryOf(view, [...FILTER_KEYS, 'groupBy', 'sort', 'offset']) };
  const usage = useQuery({
    // While another view loads, the rows that are shown keep their own headings.
    queryKey: [...callKey('GET /usage', input), 'with its view'],
    queryFn: async ({ signal }) => ({ ...(await call('GET /usage', input, signal)), view }),
    placeholderData: keepPreviousData,
    refetchInterval: REFRESH_MS,
  });
  const change = (changes: UsageView): void => setView({ offset: undefined, ...changes });
  const filters = FILTER_KEYS.filter((key) => view[key]);

  return (
    <Page
      title="Usage"
      description={`What control planes hold now, and what they have used in the last ${USAGE_DAYS} days.`}
      actions={
        Boolean(usage.data?.total) && (
          <DownloadButton
            fileName="usage.csv"
            request={() => send('GET /usage.csv', { query: queryOf(view, [...FILTER_KEYS, 'groupBy', 'sort']) })}
          >
            Export CSV
          </DownloadButton>
        )
      }
    >
      {filters.length > 0 && (
        <div role="group" aria-label="Filters" className="flex flex-wrap gap-2">
          {filters.map((key) => (
            <Button key={key} className="max-w-full" onClick={() => change({ [key]: undefined })}>
              <span className="sr-only">Remove the filter</span>
              <span className="text-muted">{FILTERS[key]}</span>
              <span className="truncate font-mono">{view[key]}</span>
              <X className="shrink-0" />
            </Button>
          ))}
        </div>
      )}
      <Loaded query={usage}>
        {(report) =>
          report.total > 0 ? (
            <Panels report={report} view={report.view} onChange={change} />
          ) : (
            <Card flush>{report.forbidden ? <Welcome /> : <NoRows view={report.view} onChange={change} />}</Card>
          )
        }
      </Loaded>
    </Page>
  );
}

interface Props {
  report: UsageReport;
  view: UsageView;
  onChange(changes: UsageView): void;
}

function NoRows({ view, onChange }: Omit<Props, 'report'>): ReactNode {
  if (!FILTER_KEYS.some((key) => view[key])) return <FirstControlPlane />;
  return (
    <EmptyState icon={SearchX} title={`Nothing matches in the last ${USAGE_DAYS} days`}>
      <Button onClick={() => onChange(Object.fromEntries(FILTER_KEYS.map((key) => [key, undefined])))}>Show all</Button>
    </EmptyState>
  );
}

function Panels({ report, view, onChange }: Props): ReactNode {
  const { items, totals, days, offset, total, since, incomplete } = report;
  const ranked = figureOf(view);
  return (
    <>
      {incomplete && (
        <Callout tone="warn" title="Part of the history cannot be read">
          The sums leave out the tenants whose figures are unknown. A platform admin can see which record it is on the
          Status page.
        </Callout>
      )}
      <Card flush>
        <div
          role="group"
          aria-label="Chart and rank by"
          className="grid grid-cols-2 gap-1 border-b p-1.5 sm:grid-cols-3 lg:grid-cols-5"
        >
          {FIGURES.map((figure) => (
            <button
              key={figure.field}
              type="button"
              aria-pressed={figure === ranked}
              onClick={() => onChange({ sort: `-${figure.field}` })}
              className="grid gap-0.5 rounded-md border border-[transparent] px-2.5 py-2 text-left -outline-offset-2 hover:bg-raised aria-pressed:border-accent aria-pressed:bg-accent/6"
            >
              <span className="text-xs text-muted">
                {figure.title} {figure.isSize ? 'now' : `in ${USAGE_DAYS} days`}
              </span>{' '}
              <span className="text-xl font-semibold tabular-nums">
                <Amount of={totals} figure={figure} />
              </span>
            </button>
          ))}
        </div>
        <Chart days={days} figure={ranked} />
      </Card>
      <Card flush>
        <div role="group" aria-label="Group by" className="flex gap-1 border-b px-1.5">
          {Object.entries(GROUPINGS).map(([groupBy, { tab }]) => (
            <button
              key={groupBy}
              type="button"
              aria-pressed={groupBy === groupingOf(view)}
              onClick={() => onChange({ groupBy })}
              className="border-b-2 border-[transparent] px-2.5 py-2.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-pressed:border-accent aria-pressed:text-ink"
            >
              {tab}
            </button>
          ))}
        </div>
        <Ranking rows={items} totals={totals} view={view} onChange={onChange} />
        <OffsetPager offset={offset} total={total} onMove={(to) => onChange({ offset: to ? String(to) : undefined })} />
      </Card>
      <p className="text-xs text-muted">
        Requests and errors count only what goes through Planedeck&apos;s proxy. Hours are how long control planes
        existed, including those that have since been deleted or moved. {!since && 'No history has been stored yet.'}
        {since &&
          since > (days[0]?.day ?? '') &&
          `The history began on ${dayName(since)}, and does not include control planes that were deleted before then.`}
      </p>
    </>
  );
}
