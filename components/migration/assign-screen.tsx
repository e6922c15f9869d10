import { useState, type ReactNode } from 'react';
import type { Candidate } from '@/lib/migration/api';
import { destinationOf, type Destination } from '@/lib/migration/assign';
import { count, plural } from '@/lib/numbers';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { Checkbox, Form, Input, SearchBox } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { MappingFile } from './mapping-file';
import { Rules } from './rules';
import { selectionColumn } from './selection';
import type { DraftProps } from './use-draft';

type Row = Candidate & Destination & { labelText: string };

const SOURCES = { chosen: 'Chosen', label: 'By label', prefix: 'By prefix', default: 'Default', none: 'Unassigned' };

export function AssignScreen(props: DraftProps): ReactNode {
  const { inventory, draft, edit } = props;
  const [search, setSearch] = useState('');
  /** Those that lacked a namespace when the filter was turned on, so that a row stays while it is being filled in. */
  const [lacking, setLacking] = useState<Set<string>>();
  const [selected, setSelected] = useState<ReadonlySet<string>>(new Set());
  const [bulk, setBulk] = useState('');

  const all = inventory.candidates.map((candidate) => ({
    ...candidate,
    ...destinationOf(candidate, draft),
    labelText: Object.entries(candidate.labels)
      .map((pair) => pair.join('='))
      .join(' '),
  }));
  const unplaced = all.filter(({ namespace, fault }) => !namespace || fault);
  const rows = all.filter(
    ({ name, labelText }) =>
      `${name} ${labelText}`.toLowerCase().includes(search.trim().toLowerCase()) && (!lacking || lacking.has(name)),
  );
  const picked = rows.map(({ name }) => name).filter((name) => selected.has(name));
  const existing = new Set(inventory.namespaces);
  const choose = (names: string[], namespace: string): void =>
    edit({ chosen: { ...draft.chosen, ...Object.fromEntries(names.map((name) => [name, namespace.trim()])) } });

  const columns: Column<Row>[] = [
    selectionColumn(rows, selected, setSelected),
    { title: 'Name', cell: ({ name }) => <Identifier value={name} /> },
    {
      title: 'Labels',
      className: 'truncate text-xs text-muted max-lg:hidden',
      cell: ({ labelText }) => <code>{labelText}</code>,
    },
    {
      title: 'Namespace',
      cell: ({ name, namespace, source, fault }) => (
        <Input
          aria-label={`Namespace for ${name}`}
          aria-invalid={Boolean(fault)}
          className="placeholder:font-mono!"
          value={source === 'chosen' ? namespace : ''}
          placeholder={namespace}
          onChange={({ target }) => choose([name], target.value)}
        />
      ),
    },
    {
      title: 'From',
      className: 'w-52 text-xs wrap-anywhere max-sm:hidden',
      cell: ({ namespace, source, fault }) => (
        <span className={fault ? 'text-bad' : namespace ? 'text-muted' : 'font-medium text-warn'}>
          {SOURCES[source]}
          {fault ? `, but it ${fault}` : namespace && !existing.has(namespace) && ' · will be created'}
        </span>
      ),
    },
  ];

  return (
    <>
      <div className="grid gap-4 lg:grid-cols-[3fr_2fr]">
        <Rules draft={draft} edit={edit} />
        <MappingFile {...props} />
      </div>
      <Card title={`${count(all.length - unplaced.length)} of ${plural(all.length, 'control plane')} assigned`} flush>
        <div className="flex flex-wrap items-center gap-3 border-b px-4 py-2">
          <SearchBox
            label="Filter by name or label"
            placeholder="Filter by name or label"
            className="w-full sm:w-64"
            value={search}
            onChange={setSearch}
          />
          <Checkbox
            value={Boolean(lacking)}
            onChange={() => setLacking(lacking ? undefined : new Set(unplaced.map(({ name }) => name)))}
          >
            Only unassigned
          </Checkbox>
          <Form
            className="flex gap-2 lg:ml-auto"
            onSubmit={() => {
              choose(picked, bulk);
              setSelected(new Set());
            }}
          >
            <Input
              aria-label="Namespace for the selected"
              placeholder="Namespace"
              value={bulk}
              onChange={({ target }) => setBulk(target.value)}
            />
            <Button type="submit" disabled={picked.length === 0}>
              {bulk.trim() || picked.length === 0 ? 'Assign' : 'Reset'} {count(picked.length)} selected
            </Button>
          </Form>
        </div>
        <PagedTable rows={rows} columns={columns} keyOf={({ name }) => name} empty="No control plane matches" />
      </Card>
    </>
  );
}
