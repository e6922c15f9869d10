'use client';

import { useState, type ReactNode } from 'react';
import type { JobSummary } from '@/lib/jobs/api';
import { subjectOf } from '@/lib/jobs/words';
import { migrationPath } from '@/lib/paths';
import { useCall } from '../api/client';
import { CancelJobDialog } from '../shared/cancel-job-dialog';
import { Page } from '../shared/page';
import { Button, ButtonLink } from '../ui/button';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { Loaded } from '../ui/states';
import { Tag } from '../ui/status';
import { RelativeTime } from '../ui/time';

const POLL_MS = 2_000;

const isMigration = ({ kind }: JobSummary): boolean => kind === 'migration' || kind === 'move';

export function JobsPage(): ReactNode {
  const query = useCall('GET /jobs', {}, { refetchInterval: POLL_MS });
  // The page holds this state, because a row disappears when its job ends.
  const [chosen, choose] = useState<string>();
  return (
    <Page title="Jobs" description="Work that goes on in the background, such as a snapshot or a restore.">
      <Loaded query={query}>
        {({ items }) => (
          <Card title="Unfinished jobs" flush>
            <ul className="divide-y">
              {items.length === 0 && <li className="p-4 text-muted">You have no running or waiting jobs.</li>}
              {items.map((job) => (
                <JobRow key={job.id} job={job} onCancel={() => choose(job.id)} />
              ))}
            </ul>
          </Card>
        )}
      </Loaded>
      <CloseDialog value={() => choose(undefined)}>
        {chosen && <CancelJobDialog id={chosen} onDone={query.refetch} />}
      </CloseDialog>
    </Page>
  );
}

function JobRow({ job, onCancel }: { job: JobSummary; onCancel(): void }): ReactNode {
  const { id, kind, state, user, startedAt } = job;
  const isStopped = isMigration(job) && state === 'Interrupted';
  return (
    <li className="flex flex-wrap items-center gap-2 px-4 py-2.5">
      <div className="grid min-w-0 flex-1 basis-64 gap-0.5 wrap-anywhere">
        <p className="font-medium first-letter:uppercase">
          {kind} {(job.controlPlane ?? job.clusterPath) && <code>{subjectOf(job)}</code>} <Tag>{state}</Tag>
        </p>
        <p className="text-xs text-muted">
          <code>{id}</code>, started <RelativeTime at={startedAt} />
          {user && ` by ${user}`}
        </p>
      </div>
      {isMigration(job) && (
        <ButtonLink href={migrationPath(id)}>{isStopped ? 'Resume, roll back or abandon' : 'Open'}</ButtonLink>
      )}
      {!isStopped && (
        <Button aria-label={`Cancel ${id}`} onClick={onCancel}>
          Cancel
        </Button>
      )}
    </li>
  );
}
