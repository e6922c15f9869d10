'use client';

import { ArrowRightLeft, Play } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import { migrationPath } from '@/lib/paths';
import { useCall } from '../api/client';
import { useAdminDenial, useSession } from '../api/queries';
import { Page } from '../shared/page';
import { ButtonLink } from '../ui/button';
import { Callout } from '../ui/callout';
import { Card } from '../ui/card';
import { PagedTable, type Column } from '../ui/paged-table';
import { Loaded } from '../ui/states';
import { RelativeTime } from '../ui/time';
import { PhaseBadge, titleOf } from './heading';

const COLUMNS: Column<MigrationView>[] = [
  {
    title: 'What',
    cell: (migration) => (
      <Link href={migrationPath(migration.id)} prefetch={false} className="font-medium wrap-anywhere hover:text-accent">
        {titleOf(migration)}
      </Link>
    ),
  },
  { title: 'ID', className: 'w-44 font-mono text-muted max-lg:hidden', cell: ({ id }) => id },
  { title: 'Phase', className: 'w-44', cell: ({ phase }) => <PhaseBadge phase={phase} /> },
  { title: 'Started by', className: 'truncate max-md:hidden', cell: ({ history }) => history[0]?.by },
  {
    title: 'Started',
    className: 'w-24 text-muted max-sm:hidden',
    cell: ({ history }) => <RelativeTime at={history[0]?.at ?? ''} />,
  },
];

export function MigrationsPage(): ReactNode {
  const isLegacy = useSession().data?.scope === 'Cluster';
  const denied = useAdminDenial();
  const query = useCall('GET /migrations', {});
  const actions = (
    <>
      {!isLegacy && (
        <ButtonLink href="/migrations/move" denied={denied}>
          <ArrowRightLeft /> Move control planes
        </ButtonLink>
      )}
      <ButtonLink href="/migrations/new" tone={isLegacy ? 'primary' : 'plain'} denied={denied}>
        <Play /> Migrate to namespaces
      </ButtonLink>
    </>
  );
  return (
    <Page title="Migrations" actions={actions}>
      {query.data?.unreadable.map((fault) => (
        <Callout key={fault} tone="bad" title="A journal is unreadable">
          {fault}
        </Callout>
      ))}
      <Card flush>
        <Loaded query={query}>
          {({ items }) => (
            <PagedTable
              rows={items}
              columns={COLUMNS}
              keyOf={({ id }) => id}
              empty="Nothing has been migrated or moved yet"
            />
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
