import { useState, type ReactNode } from 'react';
import type { FleetQuery } from '@/lib/fleet/api';
import type { Status } from '@/lib/fleet/status';
import { countOrMore } from '@/lib/numbers';
import { useClassChoice } from '../api/queries';
import { ClassSelect } from '../shared/class-select';
import { NamespacePicker } from '../shared/namespace-picker';
import { Combobox } from '../ui/combobox';
import { Input, SearchBox, Select } from '../ui/field';
import { StatusBadge } from '../ui/status';
import type { UrlState } from '../ui/use-url-state';

export type FleetViewKey = keyof FleetQuery;
export type FleetView = UrlState<FleetViewKey>;

export const FILTERS = [
  'q',
  'namespace',
  'class',
  'status',
  'label',
  'organisation',
  'createdBy',
  'expiresWithin',
  'idleFor',
  'snapshotOlderThan',
  'holds',
] as const;
const SHOWN_ORDER: Status[] = ['ready', 'pending', 'failing', 'deleting'];

interface CountsProps {
  counts: Record<Status, number> | undefined;
  /** A cluster is missing from the counts. */
  isPartial?: boolean;
  status: string | undefined;
  onChange(changes: FleetView): void;
}

export function StatusCounts({ counts, isPartial, status, onChange }: CountsProps): ReactNode {
  const total = Object.values(counts ?? {}).reduce((sum, part) => sum + part, 0);
  return (
    <div role="group" aria-label="Filter by status" className="flex flex-wrap gap-2">
      {[undefined, ...SHOWN_ORDER].map((each) => (
        <button
          key={each ?? 'all'}
          type="button"
          aria-pressed={each === status}
          onClick={() => onChange({ status: each === status ? undefined : each })}
          className="flex items-baseline gap-2.5 rounded-md border bg-surface px-3 py-1.5 hover:bg-raised aria-pressed:border-accent aria-pressed:bg-accent/6"
        >
          {each ? <StatusBadge status={each} /> : <span className="font-medium">All</span>}{' '}
          <span className="text-muted tabular-nums">
            {counts ? countOrMore(each ? counts[each] : total, isPartial) : '–'}
          </span>
        </button>
      ))}
    </div>
  );
}

type FilterProps = { view: FleetView; onChange(changes: FleetView): void };

const DAY = 86_400;
const EXPIRIES = {
  '': 'Any expiry',
  [DAY]: 'Expires within a day',
  [7 * DAY]: 'Expires within a week',
  never: 'Never expires',
};
const IDLE_TIMES = {
  '': 'Any last use',
  [DAY]: 'Idle for a day',
  [7 * DAY]: 'Idle for a week',
  [30 * DAY]: 'Idle for 30 days',
};
const SNAPSHOT_AGES = {
  '': 'Any last snapshot',
  [DAY]: 'No snapshot for a day',
  [7 * DAY]: 'No snapshot for a week',
  never: 'No snapshot at all',
};

/** The filters that are set. */
export function filterOf(view: FleetView): Record<string, string> {
  return Object.fromEntries(FILTERS.flatMap((key) => (view[key] ? [[key, view[key]]] : [])));
}

/** With `anyClass`, a class that this cluster does not have can be typed. */
export function Filters({ anyClass, ...props }: FilterProps & { anyClass?: boolean }): ReactNode {
  const { view, onChange } = props;
  return (
    <div role="search" className="grid grid-cols-2 gap-2 lg:grid-cols-5">
      <SearchBox
        placeholder="Search names, tenants and cluster paths"
        className="col-span-2"
        value={view.q}
        onChange={(q) => onChange({ q })}
      />
      <PlaceFilter {...props} filter="namespace" label="Tenant" placeholder="All tenants" />
      {anyClass ? (
        <ClassFilter {...props} filter="class" label="Class" placeholder="All classes" />
      ) : (
        <ClassSelect
          aria-label="Class"
          none="All classes"
          value={view.class ?? ''}
          onChange={(name) => onChange({ class: name })}
        />
      )}
      <TextFilter {...props} filter="label" label="Label selector" placeholder="Labels, such as env=prod" />
      <PlaceFilter {...props} filter="organisation" label="Organisation" placeholder="All organisations" />
      <TextFilter {...props} filter="createdBy" label="Creator" placeholder="Any creator" />
      <ChoiceFilter {...props} filter="expiresWithin" label="Expiry" choices={EXPIRIES} />
      <ChoiceFilter {...props} filter="idleFor" label="Idle time" choices={IDLE_TIMES} />
      <ChoiceFilter {...props} filter="snapshotOlderThan" label="Last snapshot" choices={SNAPSHOT_AGES} />
      <TextFilter {...props} filter="holds" label="Type held" placeholder="Holds, such as jobs.batch" />
    </div>
  );
}

type OneProps = FilterProps & { filter: FleetViewKey; label: string; placeholder?: string };

/** Text that applies only when committed, since half a namespace or selector is an error, not a narrower filter. */
function useTyped({ view, onChange, filter }: OneProps): [string, (text: string) => void, (text: string) => void] {
  const applied = view[filter] ?? '';
  const [draft, setDraft] = useState({ text: applied, applied });
  if (draft.applied !== applied) setDraft({ text: applied, applied });
  const apply = (text: string): void => {
    if (text.trim() !== applied) onChange({ [filter]: text.trim() });
  };
  return [draft.text, (text) => setDraft({ text, applied }), apply];
}

function PlaceFilter(props: OneProps): ReactNode {
  const [text, setText, apply] = useTyped(props);
  const { label, placeholder } = props;
  return (
    <NamespacePicker
      verb="list"
      aria-label={label}
      placeholder={placeholder}
      value={text}
      onChange={setText}
      onCommit={apply}
    />
  );
}

function ClassFilter(props: OneProps): ReactNode {
  const [text, setText, apply] = useTyped(props);
  const names = useClassChoice()?.items.map(({ name }) => name) ?? [];
  return (
    <Combobox
      aria-label={props.label}
      placeholder={props.placeholder}
      options={names.filter((name) => name.includes(text.trim()))}
      value={text}
      onChange={setText}
      onCommit={apply}
    />
  );
}

function TextFilter(props: OneProps): ReactNode {
  const [text, setText, apply] = useTyped(props);
  return (
    <Input
      aria-label={props.label}
      placeholder={props.placeholder}
      value={text}
      onChange={({ target }) => setText(target.value)}
      onBlur={() => apply(text)}
      onKeyDown={({ key }) => key === 'Enter' && apply(text)}
    />
  );
}

function ChoiceFilter(props: OneProps & { choices: Record<string, string> }): ReactNode {
  const { view, onChange, filter, label, choices } = props;
  const value = view[filter] ?? '';
  // A link may hold a number of seconds that is not on offer.
  const { '': any, ...others } = { [value]: `${label}: ${value} s`, ...choices };
  return (
    <Select
      aria-label={label}
      none={any}
      options={Object.entries(others)}
      value={value}
      onChange={(chosen) => onChange({ [filter]: chosen })}
    />
  );
}
