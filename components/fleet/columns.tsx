import { Columns3, ShieldCheck } from 'lucide-react';
import { useLayoutEffect, useMemo, useState, type ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import type { SortField } from '@/lib/fleet/query';
import { VALUES_OF } from '@/lib/fleet/values';
import { controlPlanePage } from '@/lib/paths';
import { HomeLink, type Homed } from '../shared/home-link';
import { RowStatus } from '../shared/row-status';
import { Button } from '../ui/button';
import { Checkbox } from '../ui/field';
import { Identifier, Shortened } from '../ui/identifier';
import { Popover } from '../ui/popover';
import { Badge } from '../ui/status';
import { loadStored, saveStored } from '../api/storage';
import { RelativeTime } from '../ui/time';
import { setUrlState, useUrlState } from '../ui/use-url-state';

export type ListedRow = FleetRow & Homed;

export interface Column {
  /** Its name in the URL. */
  id: string;
  title: string;
  sort?: SortField;
  /** The name has none, and so takes whatever room is left. */
  width?: string;
  /** Until the user chooses, where the screen is too narrow for it. Without this it is shown only when chosen. */
  hides?: string;
  cell(row: ListedRow): ReactNode;
}

const quiet = (text: ReactNode, title?: string): ReactNode => (
  <p title={title} className="truncate text-muted">
    {text}
  </p>
);
const time = (at: string | undefined): ReactNode => at && quiet(<RelativeTime at={at} />);
const text = (value: string | undefined): ReactNode => quiet(value, value);

const NAME: Column = { id: 'name', title: 'Name', sort: 'name', hides: '', cell: (row) => <NameCell row={row} /> };

const OTHERS: Column[] = [
  {
    id: 'tenant',
    title: 'Tenant',
    sort: 'namespace',
    width: 'w-44 2xl:w-64',
    hides: 'max-lg:hidden',
    cell: (row) => row.namespace && <Identifier value={row.namespace} />,
  },
  {
    id: 'status',
    title: 'Status',
    sort: 'status',
    width: 'w-28 sm:w-48',
    hides: '',
    cell: (row) => <RowStatus {...row} />,
  },
  {
    id: 'class',
    title: 'Class',
    sort: 'class',
    width: 'w-24',
    hides: 'max-xl:hidden',
    cell: (row) => text(row.className),
  },
  {
    id: 'path',
    title: 'Cluster path',
    width: 'w-64',
    hides: 'max-[110rem]:hidden',
    cell: (row) => <Identifier value={row.clusterPath} />,
  },
  {
    id: 'labels',
    title: 'Labels',
    width: 'w-56',
    cell: (row) => text(VALUES_OF.label(row).join(', ')),
  },
  { id: 'creator', title: 'Creator', width: 'w-40', cell: (row) => text(row.createdBy) },
  {
    id: 'created',
    title: 'Created',
    sort: 'age',
    width: 'w-22',
    hides: 'max-[90rem]:hidden',
    cell: (row) => time(row.createdAt),
  },
  {
    id: 'last-used',
    title: 'Last used',
    width: 'w-22',
    cell: (row) => (row.lastUseUnknown ? text('Unknown') : time(row.lastUsedAt)),
  },
  {
    id: 'snapshot',
    title: 'Snapshot',
    sort: 'snapshot',
    width: 'w-26',
    hides: 'max-xl:hidden',
    cell: (row) => time(row.lastSnapshotAt) ?? text('None'),
  },
  {
    id: 'expires',
    title: 'Expires',
    width: 'w-26',
    hides: 'max-lg:hidden',
    cell: (row) =>
      row.protected ? (
        <Badge Icon={ShieldCheck} word="Protected" colour="text-accent" />
      ) : row.frozen ? (
        row.expiresAt && text('On hold')
      ) : (
        <>
          {time(row.expiresAt)}
          {row.expiresIfIdleFor && <span className="block text-xs text-muted">if idle</span>}
        </>
      ),
  },
];

const USUAL = [NAME, ...OTHERS.filter(({ hides }) => hides !== undefined)];
const STORED_AS = 'planedeck.fleet-columns';

function columnsOf(ids: string | undefined): Column[] {
  if (!ids) return USUAL;
  const chosen = OTHERS.filter(({ id }) => ids.split(',').includes(id));
  // What the user asked for is shown at any width, and the table scrolls.
  return [{ ...NAME, width: 'w-64' }, ...chosen.map((column) => ({ ...column, hides: '' }))];
}

/** Undefined goes back to the usual columns. */
function showColumns(chosen: Column[] | undefined): void {
  setUrlState({ columns: chosen && [NAME, ...chosen].map(({ id }) => id).join(',') });
}

function chooseColumns(chosen: Column[] | undefined): void {
  saveStored(
    'localStorage',
    STORED_AS,
    chosen?.map(({ title }) => title),
  );
  showColumns(chosen);
}

/** The URL says which. One that does not is given the last choice made in this browser, so that it can be shared. */
export function useColumns(): Column[] {
  const [{ columns: ids }] = useUrlState<'columns'>();
  useLayoutEffect(() => {
    const titles = ids ? undefined : loadStored('localStorage', STORED_AS);
    if (Array.isArray(titles)) showColumns(OTHERS.filter(({ title }) => titles.includes(title)));
  }, [ids]);
  return useMemo(() => columnsOf(ids), [ids]);
}

export function ColumnMenu(): ReactNode {
  return (
    <Popover tone="quiet" className="ml-auto" panel={<ColumnChoices />}>
      <Columns3 /> Columns
    </Popover>
  );
}

/** Which of the usual columns are drawn depends on the screen, so the table is asked. */
const drawnColumns = (): Column[] =>
  OTHERS.filter(({ id }) => document.querySelector<HTMLElement>(`th[data-column="${id}"]`)?.offsetWidth);

function ColumnChoices(): ReactNode {
  const [shown, setShown] = useState(drawnColumns);
  function toggle(column: Column, isOn: boolean): void {
    const chosen = OTHERS.filter((each) => (each === column ? isOn : shown.includes(each)));
    setShown(chosen);
    chooseColumns(chosen);
  }
  return (
    <div role="group" aria-label="Columns" className="grid gap-2 p-2">
      {OTHERS.map((column) => (
        <Checkbox key={column.id} value={shown.includes(column)} onChange={(isOn) => toggle(column, isOn)}>
          {column.title}
        </Checkbox>
      ))}
      <Button
        onClick={({ currentTarget }) => {
          chooseColumns(undefined);
          currentTarget.closest<HTMLElement>('[popover]')?.hidePopover();
        }}
      >
        Reset
      </Button>
    </div>
  );
}

function NameCell({ row }: { row: ListedRow }): ReactNode {
  return (
    <div className="grid grid-cols-1 justify-items-start max-lg:py-2">
      <Identifier value={row.name}>
        <HomeLink
          cluster={row.cluster}
          href={controlPlanePage(row)}
          className="flex min-w-0 rounded font-medium hover:text-accent"
        >
          <Shortened value={row.name} />
        </HomeLink>
      </Identifier>
      <p className="max-w-full truncate font-mono text-xs text-muted lg:hidden">{row.namespace}</p>
    </div>
  );
}
