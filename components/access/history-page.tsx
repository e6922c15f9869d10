'use client';

import type { UseQueryResult } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import type { AccessGrant, AccessHistoryFilter, AccessHistoryPage as Reply, Omission } from '@/lib/access-history/api';
import { describeMoment, GRANT_KINDS, KIND_WORDS } from '@/lib/access-history/words';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { send, useCall } from '../api/client';
import { DownloadButton } from '../shared/export-button';
import { Page } from '../shared/page';
import { RoleLegend } from '../shared/role-legend';
import { Button } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Form, SelectField, TextField, type LabelledProps } from '../ui/field';
import { fieldError } from '../ui/form';
import { PagedTable, type Column } from '../ui/paged-table';
import { Pager } from '../ui/pager';
import { InvalidFilter, Loaded } from '../ui/states';
import { useUrlState, type UrlState } from '../ui/use-url-state';
import { AccessTabs } from './access-tabs';

const FILTERS = ['subject', 'namespace', 'kind', 'since', 'until'] as const;
type Key = (typeof FILTERS)[number];
type Filters = UrlState<Key>;

const filterOf = (fields: Filters): AccessHistoryFilter =>
  Object.fromEntries(FILTERS.map((key) => [key, fields[key]?.trim() || undefined]));

export function AccessHistoryPage(): ReactNode {
  const [state, update] = useUrlState<Key>();
  const [edits, setEdits] = useState<Filters>({});
  const [cursors, setCursors] = useState<string[]>([]);
  const typed = { ...state, ...edits };
  const query = useCall(
    'GET /access-history',
    { query: { ...filterOf(state), cursor: cursors.at(-1) } },
    { gcTime: 0 },
  );

  function apply(): void {
    update(edits);
    setEdits({});
    setCursors([]);
  }
  // The file follows what the fields say, even if nobody has pressed Show.
  function exportTyped(): Promise<Response> {
    apply();
    return send('GET /access-history.csv', { query: filterOf(typed) });
  }
  const bind = (key: Key): Omit<LabelledProps, 'label'> => ({
    value: typed[key] ?? '',
    onChange: (value) => setEdits({ ...edits, [key]: value }),
    error: fieldError(query.error, key),
  });

  return (
    <Page
      title="Access history"
      description="Who has access to what across the fleet, and when each grant began and ended. Times are in UTC."
      actions={
        <DownloadButton fileName="access-history.csv" request={exportTyped}>
          Export CSV
        </DownloadButton>
      }
    >
      <AccessTabs />
      <Form onSubmit={apply} className="grid grid-cols-2 items-start gap-3 lg:grid-cols-6">
        <TextField label="Who" placeholder="Anyone" {...bind('subject')} />
        <TextField label="Tenant" placeholder="Any" {...bind('namespace')} />
        <SelectField
          label="Kind"
          none="Any"
          options={GRANT_KINDS.map((kind): [string, string] => [kind, KIND_WORDS[kind]])}
          {...bind('kind')}
        />
        <TextField label="First day" type="date" {...bind('since')} />
        <TextField label="Last day" type="date" {...bind('until')} />
        <Button type="submit" className="mt-6 justify-self-start">
          Show
        </Button>
        <p className="col-span-full text-xs text-muted">
          Without days, this shows the grants that hold now. For access as of one date, give it as both days. A tenant
          is matched by its whole name, without its projects, and grants that hold in every tenant are shown with it.
        </p>
      </Form>
      {FILTERS.some((key) => fieldError(query.error, key)) ? (
        <InvalidFilter />
      ) : (
        <Grants query={query} cursors={cursors} setCursors={setCursors} />
      )}
    </Page>
  );
}

interface GrantsProps {
  query: UseQueryResult<Reply>;
  /** Of each page up to the one that is shown. */
  cursors: string[];
  setCursors(cursors: string[]): void;
}

function Grants({ query, cursors, setCursors }: GrantsProps): ReactNode {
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
            <RoleLegend roles={items.map(({ role }) => role)} />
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
