import { CircleSlash } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView, Whereabouts } from '@/lib/migration/api';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { ChangeDialog } from '../ui/change-dialog';

export function Abandon({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
  const { id } = migration;
  const denied = useWriteDenial();
  const dialog = (
    <ChangeDialog
      title="Abandon"
      verb="Abandon"
      name={id}
      change={write('POST /migrations/{id}/abandon', { params: { id } })}
      onDone={refresh}
      below={(result) => (
        <>
          <Callouts tone="info" texts={result?.notes} />
          <WhereaboutsTable rows={result?.whereabouts} />
        </>
      )}
    >
      <p>
        Every object stays where it is now. Afterwards nothing is frozen, and other moves can start. You can still
        resume it or roll it back later.
      </p>
    </ChangeDialog>
  );
  return (
    <DialogButton denied={denied} dialog={dialog}>
      <CircleSlash /> Abandon
    </DialogButton>
  );
}

const COLUMNS: Column<Whereabouts>[] = [
  {
    title: 'Control plane',
    className: 'w-2/5',
    cell: ({ name, places }) => (
      <div className="grid grid-cols-1">
        {(places.length > 0 ? places : [name]).map((place) => (
          <Identifier key={place} value={place} />
        ))}
      </div>
    ),
  },
  {
    title: 'State',
    className: 'wrap-anywhere',
    cell: ({ advice, needsAction }) => <p className={needsAction ? 'py-2' : 'text-muted'}>{advice}</p>,
  },
];

export function WhereaboutsTable({ rows = [] }: { rows?: Whereabouts[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Card title="Where each control plane is now" flush>
      <PagedTable
        rows={rows.toSorted((a, b) => Number(b.needsAction) - Number(a.needsAction))}
        columns={COLUMNS}
        keyOf={({ clusterPath }) => clusterPath}
        empty="It concerned no control plane"
      />
    </Card>
  );
}
