import clsx from 'clsx';
import { CircleCheck, CircleDashed, CircleX, Trash2, type LucideIcon } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import type { Status } from '@/lib/fleet/status';

export const STATUS_LOOKS = {
  ready: { Icon: CircleCheck, word: 'Ready', colour: 'text-good' },
  pending: { Icon: CircleDashed, word: 'Pending', colour: 'text-warn' },
  failing: { Icon: CircleX, word: 'Failing', colour: 'text-bad' },
  deleting: { Icon: Trash2, word: 'Deleting', colour: 'text-muted' },
};

export function StatusBadge({ status }: { status: Status }): ReactNode {
  return <Badge {...STATUS_LOOKS[status]} />;
}

/** An icon and a word, so that colour is never the only sign. */
export const Badge = memo(function Badge({
  Icon,
  word,
  colour,
}: {
  Icon: LucideIcon;
  word: string;
  colour: string;
}): ReactNode {
  return (
    <span className="inline-flex items-baseline gap-1.5 font-medium whitespace-nowrap">
      <Icon aria-hidden className={clsx('size-3.5 shrink-0 self-center', colour)} />
      {word}
    </span>
  );
});

export function Tag({ children }: { children: ReactNode }): ReactNode {
  return <span className="rounded bg-raised px-1.5 py-0.5 font-mono text-xs wrap-anywhere">{children}</span>;
}
