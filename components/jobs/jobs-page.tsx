'use client';

import Link from 'next/link';
import { useState, type ReactNode } from 'react';
import type { JobSummary } from '@/lib/jobs/api';
import { subjectOf } from '@/lib/jobs/words';
import { migrationPath } from '@/lib/paths';
import { useCall } from '../api/client';
import { CancelJobDialog } from '../shared/cancel-job-dialog';
import { Page } from '../shared/page';
import { Button } from '../ui/button';
import { Card } from '../ui/card';
import { CloseDialog } from '../ui/dialog-button';
import { Identifier } from '../ui/identifier';
import { PagedTable, type Column } from '../ui/paged-table';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';

const POLL_MS = 2_000;

const isMigration = ({ kind }: JobSummary): boolean => kind === 'migration' || kind === 'move';

export function JobsPage(): ReactNode {
  const query = useCall('GET /jobs', {}, { refetchInterval: POLL_MS });
  // Held here and not in the row, which goes when its job ends.
  const [chosen, choose] = useState<string>();
  const columns: Column<JobSummary>[] = [
    { title: 'Kind', className: 'first-letter:uppercase', cell: ({ kind }) => kind },
    { title: 'Id', className: 'w-1/5', cell: ({ id }) => <Identifier value={id} /> },
    {
      title: 'Acts on',
      className: 'w-1/4 wrap-anywhere',
      cell: (job) =>
        isMigration(job) ? (
          <Link href={migrationPath(job.id)} className="text-accent">
            See its page
          </Link>
        ) : (
          subjectOf(job)
        ),
    },
    { title: 'State', cell: ({ state }) => state },
    { title: 'User', className: 'wrap-anywhere', cell: ({ user }) => user },
    { title: 'Started', cell: ({ startedAt }) => <RelativeTime at={startedAt} /> },
    {
      title: 'Action',
      cell: (job) =>
        !(isMigration(job) && job.state === 'Interrupted') && (
          <Button aria-label={`Cancel ${job.id}`} onClick={() => choose(job.id)}>
            Cancel
          </Button>
        ),
    },
  ];
  return (
    <Page title="Jobs">
      <Loaded query={query}>
        {({ items }) => (
          <Card title="Unfinished jobs that you may cancel" flush>
            <PagedTable rows={items} columns={columns} keyOf={({ id }) => id} empty="No job is running or waiting" />
          </Card>
        )}
      </Loaded>
      <CloseDialog value={() => choose(undefined)}>
        {chosen && <CancelJobDialog id={chosen} onDone={query.refetch} />}
      </CloseDialog>
    </Page>
  );
}
