import { useState, type ReactNode } from 'react';
import type { FleetQuery } from '@/lib/fleet/query';
import type { Status } from '@/lib/fleet/row';
import { count } from '@/lib/numbers';
import { ClassSelect } from '../shared/class-select';
import { NamespacePicker } from '../shared/namespace-picker';
import { Input } from '../ui/field';
import { SearchBox } from '../ui/search-box';
import { StatusBadge } from '../ui/status';
import type { UrlState } from '../ui/use-url-state';

export type FleetViewKey = keyof FleetQuery;
export type FleetView = UrlState<FleetViewKey>;

export const FILTERS = ['q', 'namespace', 'class', 'status', 'label'] as const;
const SHOWN_ORDER: Status[] = ['ready', 'pending', 'failing', 'deleting'];

interface CountsProps {
  counts: Record<Status, number> | undefined;
  status: string | undefined;
  onChange(changes: FleetView): void;
}

export function StatusCounts({ counts, status, onChange }: CountsProps): ReactNode {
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
          <span className="text-muted tabular-nums">{counts ? count(each ? counts[each] : total) : '–'}</span>
        </button>
      ))}
    </div>
  );
}

/** Text that applies only when committed, since half a namespace or selector is an error, not a narrower filter. */
function useDraft(applied = ''): [string, (text: string) => void] {
  const [draft, setDraft] = useState({ text: applied, applied });
  if (draft.applied !== applied) setDraft({ text: applied, applied });
  return [draft.text, (text) => setDraft({ text, applied })];
}

export function Filters({ view, onChange }: { view: FleetView; onChange(changes: FleetView): void }): ReactNode {
  const [namespace, setNamespace] = useDraft(view.namespace);
  const [label, setLabel] = useDraft(view.label);
  const apply = (key: 'namespace' | 'label', text: string): void => {
    if (text.trim() !== (view[key] ?? '')) onChange({ [key]: text.trim() });
  };
  return (
    <div role="search" className="grid grid-cols-2 gap-2 lg:grid-cols-[minmax(0,2fr)_repeat(3,minmax(0,1fr))]">
      <SearchBox
        placeholder="Search names, namespaces and cluster paths"
        className="max-lg:col-span-2"
        value={view.q}
        onChange={(q) => onChange({ q })}
      />
      <NamespacePicker
        verb="list"
        aria-label="Namespace"
        placeholder="All namespaces"
        value={namespace}
        onChange={setNamespace}
        onCommit={(text) => apply('namespace', text)}
      />
      <ClassSelect
        aria-label="Class"
        none="All classes"
        value={view.class ?? ''}
        onChange={(name) => onChange({ class: name })}
      />
      <Input
        aria-label="Label selector"
        placeholder="Labels, such as env=prod"
        className="max-lg:col-span-2"
        value={label}
        onChange={({ target }) => setLabel(target.value)}
        onBlur={() => apply('label', label)}
        onKeyDown={({ key }) => key === 'Enter' && apply('label', label)}
      />
    </div>
  );
}
