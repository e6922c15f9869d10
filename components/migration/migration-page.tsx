'use client';

import { CircleSlash, Download, Undo2 } from 'lucide-react';
import { useParams } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { MigrationView, Whereabouts } from '@/lib/migration/api';
import { BACKUP_DELETED, isUnderWay, isUnfinished } from '@/lib/migration/phase';
import { useCall } from '../api/client';
import { useWriteDenial } from '../api/queries';
import { write } from '../api/use-change';
import { CancelJobDialog } from '../shared/cancel-job-dialog';
import { Page } from '../shared/page';
import { buttonClass } from '../ui/button';
import { Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { ChangeDialog } from '../ui/change-dialog';
import { Loaded, shownData } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { Cleanup, DeleteBackup, Report } from './documents';
import { MIGRATIONS_TRAIL, PhaseBadge, titleOf } from './heading';
import { Issues } from './issue-notice';
import { Outcome, StepList } from './progress';
import { Stepper } from './stepper';

const POLL_MS = 1_000;

type Props = { migration: MigrationView; refresh(): unknown };

/** The wizard's last two screens. All that they show is in the cluster, so the tab can be closed at any time. */
export function MigrationPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const query = useCall(
    'GET /migrations/{id}',
    { params: { id } },
    { refetchInterval: ({ state }) => state.data !== undefined && isUnfinished(state.data) && POLL_MS },
  );
  const data = shownData(query);
  const refresh = (): unknown => query.refetch();
  return (
    <Page
      trail={MIGRATIONS_TRAIL}
      title={data ? titleOf(data) : id}
      beside={data && <PhaseBadge phase={data.phase} />}
      actions={data && <Actions migration={data} refresh={refresh} />}
    >
      <Loaded query={query}>
        {(migration) => (
          <>
            {migration.kind === 'scope' && migration.direction === 'forward' && migration.phase !== 'Abandoned' && (
              <Stepper current={isUnderWay(migration) ? 'Run' : 'Verify'} />
            )}
            <Outcome migration={migration} refresh={refresh} />
            <Callouts tone="warn" texts={migration.notes} />
            <div className="grid grid-cols-1 items-start gap-4 xl:grid-cols-[minmax(0,1fr)_24rem]">
              <div className="grid grid-cols-1 gap-4">
                {isUnderWay(migration) && <StepList migration={migration} />}
                <WhereaboutsTable rows={migration.whereabouts} />
                {!isUnfinished(migration) && migration.hasBackup && <Cleanup migration={migration} />}
                {migration.hasReport && migration.phase !== 'Running' && <Report migration={migration} />}
              </div>
              <div className="grid grid-cols-1 gap-4">
                <History migration={migration} />
                {!isUnderWay(migration) && <StepList migration={migration} />}
              </div>
            </div>
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Actions({ migration, refresh }: Props): ReactNode {
  const { id, phase, hasBackup } = migration;
  return (
    <>
      {hasBackup && (
        <a
          href={urlOf('GET /migrations/{id}/backup', { params: { id } })}
          download
          title="It holds admin kubeconfigs"
          className={buttonClass()}
        >
          <Download /> Backup
        </a>
      )}
      {hasBackup && !isUnfinished(migration) && <DeleteBackup migration={migration} refresh={refresh} />}
      {phase === 'Running' && <DialogButton dialog={<CancelJobDialog id={id} onDone={refresh} />}>Cancel</DialogButton>}
      {isUnfinished(migration) && <Abandon migration={migration} refresh={refresh} />}
      {phase !== 'RolledBack' && <RollBack migration={migration} refresh={refresh} />}
    </>
  );
}

function History({ migration: { history } }: { migration: MigrationView }): ReactNode {
  return (
    <Card title="Journal">
      <ol className="grid gap-2">
        {history.map(({ at, by, action }, index) => (
          <li key={index} className="flex justify-between gap-3">
            <span className="wrap-anywhere">
              <code>{by}</code> {action}
            </span>
            <span className="text-muted">
              <RelativeTime at={at} />
            </span>
          </li>
        ))}
      </ol>
    </Card>
  );
}

export function Abandon({ migration, refresh }: Props): ReactNode {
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
        Every object stays where it is now. Afterwards nothing is blocked, and other moves can start. You can still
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

function WhereaboutsTable({ rows = [] }: { rows?: Whereabouts[] }): ReactNode {
  if (rows.length === 0) return null;
  return (
    <Card title="Where each control plane is now" flush>
      <PagedTable
        rows={rows.toSorted((a, b) => Number(b.needsAction) - Number(a.needsAction))}
        columns={COLUMNS}
        keyOf={({ clusterPath }) => clusterPath}
        empty="No control planes were involved"
      />
    </Card>
  );
}

function RollBack(props: Props): ReactNode {
  const { phase, backupDeleted } = props.migration;
  const denied = useWriteDenial() ?? (phase === 'Running' ? 'It is still running.' : null);
  return (
    <DialogButton denied={backupDeleted ? BACKUP_DELETED : denied} dialog={<RollBackDialog {...props} />}>
      <Undo2 /> Roll back
    </DialogButton>
  );
}

function RollBackDialog({ migration: { id }, refresh }: Props): ReactNode {
  const [acknowledge, setAcknowledge] = useState<string[]>([]);
  return (
    <ChangeDialog
      title="Roll back"
      verb="Roll back"
      name={id}
      change={write('POST /migrations/{id}/rollback', { params: { id }, body: { acknowledge } })}
      isConfirmed={({ blockers }) => blockers.length === 0}
      onDone={refresh}
      below={(result) =>
        result && (
          <Issues
            blockers={result.blockers}
            warnings={result.warnings ?? []}
            acknowledged={acknowledge}
            onAcknowledge={setAcknowledge}
          />
        )
      }
    >
      <p>Every object goes back to where it was, and keeps the edits that were made to it since.</p>
    </ChangeDialog>
  );
}
