'use client';

import { useState, type ReactNode } from 'react';
import type { AccessGrant, AccessHistoryFilter, Omission } from '@/lib/access-history/api';
import { describeMoment, GRANT_KINDS, KIND_WORDS } from '@/lib/access-history/words';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { send, useCall } from '../api/client';
import { DownloadButton } from '../shared/export-button';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Field, Form, Input, SelectField, TextField } from '../ui/field';
import { PagedTable, type Column } from '../ui/paged-table';
import { Pager } from '../ui/pager';
import { Loaded } from '../ui/states';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { AccessTabs } from './access-tabs';

const FILTERS = ['subject', 'namespace', 'kind', 'since', 'until'] as const;
type Filters = UrlState<(typeof FILTERS)[number]>;

export function AccessHistoryPage(): ReactNode {
  const [state, update] = useUrlState<(typeof FILTERS)[number]>();
  const filter = Object.fromEntries(FILTERS.map((key) => [key, state[key]])) as AccessHistoryFilter;
  const key = JSON.stringify(filter);
  return (
    <Page
      title="Access history"
      description="Who has access to what across the fleet, and when each grant began and ended. Times are in UTC."
      actions={
        <DownloadButton
          fileName="access-history.csv"
          request={() => send('GET /access-history.csv', { query: filter })}
        >
          Export CSV
        </DownloadButton>
      }
    >
      <AccessTabs />
      <FilterForm initial={filter} onApply={update} />
      <Grants key={key} filter={filter} />
    </Page>
  );
}

function FilterForm({ initial, onApply }: { initial: Filters; onApply(filters: Filters): void }): ReactNode {
  const [typed, setTyped] = useState(initial);
  const bind = (key: keyof Filters): { value: string; onChange(value: string): void } => ({
    value: typed[key] ?? '',
    onChange: (value) => setTyped({ ...typed, [key]: value }),
  });
  const day = (key: 'since' | 'until', label: string): ReactNode => (
    <Field label={label}>
      {(control) => (
        <Input
          {...control}
          type="date"
          value={typed[key] ?? ''}
          onChange={({ target }) => bind(key).onChange(target.value)}
        />
      )}
    </Field>
  );
  return (
    <Form onSubmit={() => onApply(typed)} className="grid grid-cols-2 items-end gap-3 lg:grid-cols-6">
      <TextField label="Who" {...bind('subject')} />
      <TextField label="Tenant" {...bind('namespace')} />
      <SelectField
        label="Kind"
        none="Any"
        options={GRANT_KINDS.map((kind): [string, string] => [kind, KIND_WORDS[kind]])}
        {...bind('kind')}
      />
      {day('since', 'First day')}
      {day('until', 'Last day')}
      <Button type="submit" className="justify-self-start">
        Show
      </Button>
      <p className="col-span-full text-xs text-muted">
        Without days, this shows the grants that hold now. For access as of one date, give it as both days.
      </p>
    </Form>
  );
}

function Grants({ filter }: { filter: AccessHistoryFilter }): ReactNode {
  const [cursors, setCursors] = useState<string[]>([]);
  const query = useCall('GET /access-history', { query: { ...filter, cursor: cursors.at(-1) } }, { gcTime: 0 });
  return (
    <Loaded query={query}>
      {({ items, next, omissions }) => (
        <>
          {omissions.length > 0 && <Omissions omissions={omissions} />}
          <Card flush>
            <div role="region" aria-label="Grants" tabIndex={0} className="overflow-x-auto">
              <div className={items.length > 0 ? 'min-w-4xl' : undefined}>
                <PagedTable
                  rows={items}
                  columns={COLUMNS}
                  keyOf={(row) => JSON.stringify(row)}
                  empty="No grant matches"
                />
              </div>
            </div>
            {(next || cursors.length > 0) && (
              <Pager
                offset={cursors.length * DEFAULT_PAGE_SIZE}
                shown={items.length}
                onPrevious={cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined}
                onNext={next ? () => setCursors([...cursors, next]) : undefined}
              />
            )}
          </Card>
        </>
      )}
    </Loaded>
  );
}

const OMISSIONS_SHOWN = 4;

function Omissions({ omissions }: { omissions: Omission[] }): ReactNode {
  const more = omissions.length - OMISSIONS_SHOWN;
  return (
    <Callout tone="info" title="What may be missing">
      {omissions.slice(0, OMISSIONS_SHOWN).map(({ message }) => (
        <p key={message}>{message}</p>
      ))}
      {more > 0 && <p>The CSV lists {more} more, in its last rows.</p>}
    </Callout>
  );
}

const toSecond = (time: string): string => `${time.slice(0, 10)}\u00a0${time.slice(11, 19)}`;

function twoLines(first: ReactNode, second: ReactNode): ReactNode {
  return (
    <>
      <div>{first}</div>
      <div className="text-xs text-muted">{second}</div>
    </>
  );
}

const LEVEL_WORDS = { admin: 'admin inside', view: 'view inside', outside: 'nothing inside', unknown: '' };

const COLUMNS: Column<AccessGrant>[] = [
  {
    title: 'Who',
    className: 'wrap-anywhere',
    cell: ({ subject, subjectKind, madeBy }) =>
      twoLines(<code className="font-medium">{subject}</code>, madeBy ? `Made by ${madeBy}` : subjectKind),
  },
  {
    title: 'Where',
    className: 'wrap-anywhere',
    cell: ({ tenant, controlPlanes }) =>
      twoLines(
        tenant ? <code>{tenant}</code> : 'Across the cluster',
        controlPlanes?.join(', ') ?? 'All control planes',
      ),
  },
  {
    title: 'Grant',
    className: 'w-1/4 wrap-anywhere',
    cell: ({ kind, role, level, through, inheritedFrom }) =>
      twoLines(
        [KIND_WORDS[kind], role, LEVEL_WORDS[level]].filter(Boolean).join(', '),
        inheritedFrom ? `Inherited from ${inheritedFrom}` : through,
      ),
  },
  {
    title: 'Began',
    className: 'w-48 tabular-nums',
    cell: ({ began, certain }) =>
      twoLines(describeMoment(began, toSecond), !certain && 'It may not have held at the time that you asked for.'),
  },
  {
    title: 'Ended',
    className: 'w-48 tabular-nums',
    cell: ({ ended, expiresAt }) =>
      ended ? describeMoment(ended, toSecond) : twoLines('Not ended', expiresAt && `Expires ${toSecond(expiresAt)}`),
  },
];
