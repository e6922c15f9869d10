import { Info, OctagonAlert, TriangleAlert } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Severity } from '@/lib/findings/finding';
import type { FleetRow } from '@/lib/fleet/row';
import { withQuery } from '../api/client';
import { Badge } from '../ui/status';

const LOOKS = {
  critical: { Icon: OctagonAlert, word: 'Critical', colour: 'text-bad' },
  warning: { Icon: TriangleAlert, word: 'Warning', colour: 'text-warn' },
  info: { Icon: Info, word: 'Info', colour: 'text-info' },
};

export function SeverityBadge({ severity }: { severity: Severity }): ReactNode {
  return <Badge {...LOOKS[severity]} />;
}

/** On a row of the fleet. It leads to that control plane's findings. */
export function FindingsLink({ row: { namespace, name, findings } }: { row: FleetRow }): ReactNode {
  if (!findings) return null;
  const { severity, count } = findings;
  return (
    <Link
      href={withQuery('/findings', { namespace, name })}
      prefetch={false}
      title={count === 1 ? '1 finding' : `${count} findings`}
      className="inline-flex h-6 shrink-0 items-center gap-1 rounded-md border px-1.5 text-xs hover:border-accent"
    >
      <SeverityBadge severity={severity} />
      {count > 1 && <span className="text-muted">+{count - 1}</span>}
    </Link>
  );
}
