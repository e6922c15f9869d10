'use client';

import { Download } from 'lucide-react';
import { useParams } from 'next/navigation';
import type { ReactNode } from 'react';
import { urlOf } from '@/lib/contract/client';
import type { MigrationView } from '@/lib/migration/api';
import { isUnderWay, isUnfinished } from '@/lib/migration/phase';
import { useCall } from '../api/client';
import { CancelJobDialog } from '../shared/cancel-job-dialog';
import { Page } from '../shared/page';
import { buttonClass } from '../ui/button';
import { Callouts } from '../ui/callout';
import { Card } from '../ui/card';
import { DialogButton } from '../ui/dialog-button';
import { Loaded, shownData } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { Abandon, WhereaboutsTable } from './abandon';
import { Cleanup, DeleteBackup } from './cleanup';
import { MIGRATIONS_TRAIL, PhaseBadge, titleOf } from './heading';
import { Outcome } from './outcome';
import { Report } from './report';
import { RollBack } from './roll-back';
import { StepList } from './step-list';
import { Stepper } from './stepper';

const POLL_MS = 1_000;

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

function Actions({ migration, refresh }: { migration: MigrationView; refresh(): unknown }): ReactNode {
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
