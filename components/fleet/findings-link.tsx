import Link from 'next/link';
import type { ReactNode } from 'react';
import type { FleetRow } from '@/lib/fleet/api';
import { plural } from '@/lib/numbers';
import { withQuery } from '@/lib/paths';
import { SeverityBadge } from '../shared/severity';

/** On a row of the fleet. It leads to that control plane's findings. */
export function FindingsLink({ row: { namespace, name, findings } }: { row: FleetRow }): ReactNode {
  if (!findings) return null;
  const { severity, count } = findings;
  return (
    <Link
      href={withQuery('/findings', { namespace, name })}
      prefetch={false}
      title={plural(count, 'finding')}
      className="inline-flex h-6 shrink-0 items-center gap-1 rounded-md border px-1.5 text-xs hover:border-accent"
    >
      <SeverityBadge severity={severity} />
      {count > 1 && <span className="text-muted">+{count - 1}</span>}
    </Link>
  );
}
