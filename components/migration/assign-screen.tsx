import { Download, Plus, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toCsv } from '@/lib/files/csv';
import { labelFault } from '@/lib/kube/dns';
import type { Candidate } from '@/lib/migration/api';
import { destinationOf, withMapping, type Destination, type Draft, type Rule } from '@/lib/migration/assign';
import { count, plural } from '@/lib/numbers';
import { useAction } from '../api/use-action';
import { Button, FileButton } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { Checkbox, Form, Input, SearchBox, TextField } from '../ui/field';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { download } from '../ui/download';
import { selectionColumn } from './selection';
import type { DraftProps, EditDraft } from './use-draft';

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

function Rules({ draft: { rules, defaultNamespace }, edit }: { draft: Draft; edit: EditDraft }): ReactNode {
  const add = (rule: Rule): void => edit({ rules: [...rules, rule] });
  const fault = defaultNamespace && labelFault(defaultNamespace);
  const buttons = (
    <div className="flex gap-1">
      <Button tone="quiet" onClick={() => add({ by: 'label', key: '' })}>
        <Plus /> Label rule
      </Button>
      <Button tone="quiet" onClick={() => add({ by: 'prefix', prefix: '', namespace: '' })}>
        <Plus /> Prefix rule
      </Button>
    </div>
  );
  return (
    <Card title="Rules" action={buttons}>
      {rules.map((rule, index) => (
        <div key={index} className="flex items-center gap-2">
          <RuleFields rule={rule} onChange={(changed) => edit({ rules: rules.with(index, changed) })} />
          <Button
            tone="quiet"
            aria-label={`Remove rule ${index + 1}`}
            onClick={() => edit({ rules: rules.toSpliced(index, 1) })}
          >
            <X />
          </Button>
        </div>
      ))}
      <TextField
        label="Default namespace"
        hint="This is used when a control plane has no namespace in the table and matches no rule. Objects that nothing uses go here too."
        error={fault ? `It ${fault}.` : undefined}
        value={defaultNamespace}
        onChange={(text) => edit({ defaultNamespace: text.trim() })}
      />
    </Card>
  );
}

function RuleFields({ rule, onChange }: { rule: Rule; onChange(rule: Rule): void }): ReactNode {
  const input = (label: string, value: string, change: (value: string) => Rule): ReactNode => (
    <span className="min-w-24 flex-1">
      <Input
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={({ target }) => onChange(change(target.value.trim()))}
      />
    </span>
  );
  return (
    <div className="flex flex-1 flex-wrap items-center gap-2">
      {rule.by === 'label' ? (
        <>The namespace is the value of {input('Label key', rule.key, (key) => ({ ...rule, key }))}</>
      ) : (
        <>
          Names that begin with {input('Name prefix', rule.prefix, (prefix) => ({ ...rule, prefix }))}
          go to {input('Target namespace', rule.namespace, (namespace) => ({ ...rule, namespace }))}
        </>
      )}
    </div>
  );
}

function MappingFile({ inventory: { candidates }, draft, edit }: DraftProps): ReactNode {
  const reading = useAction({
    async mutationFn(file: File) {
      // Loaded on demand, since it brings the YAML parser with it.
      const { checkMappingSize, readMapping } = await import('@/lib/migration/mapping/read');
      checkMappingSize(file.size);
      return readMapping(new Uint8Array(await file.arrayBuffer()), new Set(candidates.map(({ name }) => name)));
    },
    onSuccess: (mapping) => edit(withMapping(draft, mapping)),
  });

  function exportCsv(): void {
    const rows = candidates.map((each) => [
      each.name,
      destinationOf(each, draft).namespace,
      each.className ?? '',
      each.clusterPath,
    ]);
    download('mapping.csv', toCsv([['name', 'namespace', 'class', 'cluster path'], ...rows]), 'text/csv');
  }

  return (
    <Card title="Mapping file">
      <p className="text-muted">
        CSV with the columns <code>name</code> and <code>namespace</code>, or YAML or JSON that maps names to
        namespaces.
      </p>
      <div className="flex flex-wrap gap-2">
        <FileButton onPick={reading.mutate}>Import a file</FileButton>
        <Button onClick={exportCsv}>
          <Download /> Export CSV
        </Button>
      </div>
      {reading.error && (
        <Callout tone="bad" title="Nothing was imported">
          {reading.error.message}
        </Callout>
      )}
      {reading.data && (
        <Callout tone="info">
          Imported {plural(Object.keys(reading.data).length, 'assignment')}, in place of any earlier file&apos;s.
        </Callout>
      )}
    </Card>
  );
}
