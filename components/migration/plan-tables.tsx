import { useState, type ReactNode } from 'react';
import type { AccessGain, ObjectChange, ObjectPlace } from '@/lib/migration/api';
import { listSome } from '@/lib/text';
import { Card } from '../ui/card';
import { Shortened } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { SearchBox } from '../ui/field';

function BeforeAfter({ before, after }: { before?: string; after?: string }): ReactNode {
  if (!after) return null;
  return (
    <div className="grid grid-cols-1 text-xs">
      {before === after ? (
        <span className="text-muted">unchanged</span>
      ) : (
        <span className="flex text-muted">
          <span className="shrink-0 whitespace-pre">was </span>
          {before ? <Shortened value={before} /> : 'cluster-scoped'}
        </span>
      )}
      <Shortened value={after} />
    </div>
  );
}

const compared = (title: string, field: keyof ObjectPlace, className?: string): Column<ObjectChange> => ({
  title,
  className,
  cell: ({ before, after }) => <BeforeAfter before={before[field]} after={after[field]} />,
});

const CHANGE_COLUMNS: Column<ObjectChange>[] = [
  {
    title: 'Object',
    cell: ({ kind, name }) => (
      <div className="grid grid-cols-1">
        <span className="truncate text-xs text-muted">{kind}</span>
        <Shortened value={name} />
      </div>
    ),
  },
  compared('Namespace', 'namespace', 'lg:w-40'),
  compared('Management namespace', 'managementNamespace', 'max-md:hidden'),
  compared('Cluster path', 'clusterPath', 'max-lg:hidden lg:w-40'),
  compared('URL', 'url', 'w-[30%] max-lg:hidden'),
];

export function ChangesTable({ changes }: { changes: ObjectChange[] }): ReactNode {
  const [search, setSearch] = useState('');
  const rows = changes.filter(({ name, after }) => `${name} ${after.namespace}`.includes(search.trim().toLowerCase()));
  const filter = (
    <SearchBox
      label="Filter objects"
      placeholder="Filter by name or namespace"
      className="w-64"
      value={search}
      onChange={setSearch}
    />
  );
  return (
    <Card title="Before and after" action={filter} flush>
      <PagedTable
        rows={rows}
        columns={CHANGE_COLUMNS}
        keyOf={({ kind, name, before, after }) => `${kind} ${before.namespace} ${after.namespace} ${name}`}
        empty="No object matches"
      />
    </Card>
  );
}

const ACCESS_COLUMNS: Column<AccessGain>[] = [
  { title: 'Who', className: 'wrap-anywhere', cell: ({ subjects }) => listSome(subjects) },
  {
    title: 'Where',
    cell: ({ namespace }) =>
      namespace ? <Shortened value={namespace} /> : <span className="font-medium text-warn">Every namespace</span>,
  },
  {
    title: 'May',
    className: 'wrap-anywhere',
    cell: ({ verbs, kubeconfig, names }) => (
      <>
        {[...(verbs.includes('*') ? ['do anything'] : verbs), ...(kubeconfig ? ['download kubeconfigs'] : [])].join(
          ', ',
        )}
        {names && <p className="text-xs text-muted">to any control plane there named {listSome(names)}</p>}
      </>
    ),
  },
  { title: 'Through', className: 'text-muted max-md:hidden', cell: ({ binding }) => <Shortened value={binding} /> },
];

export function AccessTable({ access }: { access: AccessGain[] }): ReactNode {
  return (
    <Card title="Who will have access" flush>
      <PagedTable
        rows={access}
        columns={ACCESS_COLUMNS}
        keyOf={({ namespace, binding }) => `${namespace}/${binding}`}
        empty="No binding reaches these control planes"
      />
    </Card>
  );
}
