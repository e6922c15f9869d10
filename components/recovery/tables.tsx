import { CircleAlert, CircleCheck, CircleDashed, CircleMinus, CircleX } from 'lucide-react';
import Link from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { keyOf } from '@/lib/kube/object';
import { count } from '@/lib/numbers';
import { controlPlanePage } from '@/lib/paths';
import type { Recovered, RecoveryView } from '@/lib/recovery/api';
import { Card } from '../ui/card';
import { PagedTable, type Column } from '../ui/paged-table';
import { Badge } from '../ui/status';
import { RelativeTime } from '../ui/time';

const LOOKS: Record<Recovered['state'], ComponentProps<typeof Badge>> = {
  Failed: { Icon: CircleX, word: 'Failed', colour: 'text-bad' },
  Left: { Icon: CircleX, word: 'Left out', colour: 'text-bad' },
  Partial: { Icon: CircleAlert, word: 'Partial', colour: 'text-warn' },
  Missing: { Icon: CircleMinus, word: 'Missing', colour: 'text-muted' },
  Filling: { Icon: CircleDashed, word: 'Filling', colour: 'text-warn' },
  Present: { Icon: CircleCheck, word: 'Present', colour: 'text-muted' },
  Kept: { Icon: CircleCheck, word: 'Kept', colour: 'text-good' },
  Filled: { Icon: CircleCheck, word: 'Filled', colour: 'text-good' },
};

const CONTROL_PLANE_COLUMNS: Column<Recovered>[] = [
  {
    title: 'Control plane',
    cell: (row) => (
      <div className="grid gap-0.5 wrap-anywhere">
        {['Missing', 'Left'].includes(row.state) ? (
          <code>{keyOf(row)}</code>
        ) : (
          <Link href={controlPlanePage(row)} className="font-mono hover:underline">
            {keyOf(row)}
          </Link>
        )}
        {row.note && <p className="text-xs text-muted">{row.note}</p>}
      </div>
    ),
  },
  {
    title: 'Snapshot',
    className: 'w-24 md:w-44',
    cell: ({ snapshot }) =>
      snapshot ? (
        <span title={snapshot.id}>
          {snapshot.isComplete ? 'Complete' : 'Partial'}, <RelativeTime at={snapshot.takenAt} />
        </span>
      ) : (
        'None'
      ),
  },
  { title: 'State', className: 'w-28', cell: ({ state }) => <Badge {...LOOKS[state]} /> },
];

export function ControlPlanesCard({ rows }: { rows: Recovered[] }): ReactNode {
  return (
    <Card title="Control planes" flush>
      <PagedTable
        rows={rows}
        columns={CONTROL_PLANE_COLUMNS}
        keyOf={keyOf}
        empty="The saved state has no control planes"
      />
    </Card>
  );
}

type Part = RecoveryView['parts'][number];

const figure = (title: string, field: 'missing' | 'present' | 'left'): Column<Part> => ({
  title,
  className: 'w-20 text-right tabular-nums',
  cell: (part) => count(part[field]),
});
const PART_COLUMNS = [
  { title: 'Kind', cell: ({ what }: Part) => what },
  figure('To create', 'missing'),
  figure('There', 'present'),
  figure('Left out', 'left'),
];

export function PartsCard({ parts }: { parts: Part[] }): ReactNode {
  return (
    <Card title="What the saved state holds" flush>
      <PagedTable rows={parts} columns={PART_COLUMNS} keyOf={({ what }) => what} empty="It holds nothing" />
    </Card>
  );
}
