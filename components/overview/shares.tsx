import Link from 'next/link';
import type { ReactNode } from 'react';
import type { Breakdown } from '@/lib/fleet/api';
import { count } from '@/lib/numbers';
import { Shortened } from '../ui/identifier';

interface Props {
  breakdown: Breakdown;
  /** What to call those that have no name. */
  none: string;
  linkTo(name: string): string;
}

export function Shares({ breakdown: { items, groups }, none, linkTo }: Props): ReactNode {
  const most = items[0]?.total ?? 1;
  return (
    <>
      <ul className="grid grid-cols-[minmax(0,2fr)_minmax(0,3fr)_auto] items-center gap-x-3 gap-y-2">
        {items.map(({ name, total, ready }) => (
          <li key={name} className="col-span-3 grid grid-cols-subgrid items-center">
            {name ? (
              <Link href={linkTo(name)} prefetch={false} className="flex min-w-0 rounded font-mono hover:text-accent">
                <Shortened value={name} />
              </Link>
            ) : (
              <span className="text-muted">{none}</span>
            )}
            <div aria-hidden style={{ width: `${(100 * total) / most}%` }} className="h-2 min-w-1 rounded-full bg-edge">
              <div style={{ width: `${(100 * ready) / total}%` }} className="h-full rounded-full bg-accent/70" />
            </div>
            <span className="text-right text-xs text-muted tabular-nums">
              {count(ready)} of <span className="text-ink">{count(total)}</span> ready
            </span>
          </li>
        ))}
      </ul>
      {groups > items.length && (
        <p className="text-xs text-muted">
          The largest {items.length} of {count(groups)}.
        </p>
      )}
    </>
  );
}
