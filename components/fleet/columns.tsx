import { Columns3, ShieldCheck } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import type { SortField } from '@/lib/fleet/query';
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

export type ListedRow = FleetRow & Homed;

export interface Column {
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

const NAME: Column = { title: 'Name', sort: 'name', hides: '', cell: (row) => <NameCell row={row} /> };

const OTHERS: Column[] = [
  {
    title: 'Tenant',
    sort: 'namespace',
    width: 'w-44 2xl:w-64',
    hides: 'max-lg:hidden',
    cell: (row) => row.namespace && <Identifier value={row.namespace} />,
  },
  { title: 'Status', sort: 'status', width: 'w-28 sm:w-48', hides: '', cell: (row) => <RowStatus {...row} /> },
  { title: 'Class', sort: 'class', width: 'w-24', hides: 'max-xl:hidden', cell: (row) => text(row.className) },
  {
    title: 'Cluster path',
    width: 'w-64',
    hides: 'max-[110rem]:hidden',
    cell: (row) => <Identifier value={row.clusterPath} />,
  },
  {
    title: 'Labels',
    width: 'w-56',
    cell: ({ labels = {} }) =>
      text(
        Object.entries(labels)
          .map((pair) => pair.join('='))
          .join(', '),
      ),
  },
  { title: 'Creator', width: 'w-40', cell: (row) => text(row.createdBy) },
  { title: 'Created', sort: 'age', width: 'w-22', hides: 'max-xl:hidden', cell: (row) => time(row.createdAt) },
  { title: 'Last used', width: 'w-22', cell: (row) => (row.lastUseUnknown ? text('Unknown') : time(row.lastUsedAt)) },
  {
    title: 'Snapshot',
    sort: 'snapshot',
    width: 'w-26',
    hides: 'max-xl:hidden',
    cell: (row) => time(row.lastSnapshotAt) ?? text('None'),
  },
  {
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

function columnsOf(titles: unknown): Column[] {
  if (!Array.isArray(titles)) return USUAL;
  const chosen = OTHERS.filter(({ title }) => titles.includes(title));
  // What the user asked for is shown at any width, and the table scrolls.
  return [{ ...NAME, width: 'w-64' }, ...chosen.map((column) => ({ ...column, hides: '' }))];
}

/** The choice is kept in this browser. Choosing undefined goes back to the usual columns. */
export function useColumns(): [Column[], (titles: string[] | undefined) => void] {
  const [columns, setColumns] = useState(() => columnsOf(loadStored('localStorage', STORED_AS)));
  function choose(titles: string[] | undefined): void {
    saveStored('localStorage', STORED_AS, titles);
    setColumns(columnsOf(titles));
  }
  return [columns, choose];
}

export function ColumnMenu({ onChoose }: { onChoose(titles: string[] | undefined): void }): ReactNode {
  return (
    <Popover panel={<ColumnChoices onChoose={onChoose} />}>
      <Columns3 /> Columns
    </Popover>
  );
}

/** Which of the usual columns are drawn depends on the screen, so the table is asked. */
const drawnTitles = (): string[] =>
  [...document.querySelectorAll<HTMLElement>('th[data-column]')].flatMap(({ offsetWidth, dataset }) =>
    offsetWidth > 0 ? (dataset.column ?? []) : [],
  );

function ColumnChoices({ onChoose }: { onChoose(titles: string[] | undefined): void }): ReactNode {
  const [shown, setShown] = useState(drawnTitles);
  function toggle(title: string, isOn: boolean): void {
    const titles = isOn ? [...shown, title] : shown.filter((each) => each !== title);
    setShown(titles);
    onChoose(titles);
  }
  return (
    <div role="group" aria-label="Columns" className="grid gap-2 p-2">
      {OTHERS.map(({ title }) => (
        <Checkbox key={title} value={shown.includes(title)} onChange={(isOn) => toggle(title, isOn)}>
          {title}
        </Checkbox>
      ))}
      <Button
        onClick={({ currentTarget }) => {
          onChoose(undefined);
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
