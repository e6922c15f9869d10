import clsx from 'clsx';
import { CircleCheck, CircleDashed, CirclePause, Hourglass, LoaderCircle, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Phase } from '@/lib/migration/journal';

const LOOKS = {
  Planned: { Icon: CircleDashed, words: 'Planned', look: 'text-muted' },
  Running: { Icon: LoaderCircle, words: 'Running', look: 'text-accent motion-safe:animate-spin' },
  Interrupted: { Icon: CirclePause, words: 'Interrupted', look: 'text-bad' },
  AwaitingOperator: { Icon: Hourglass, words: 'Awaiting operator', look: 'text-warn' },
  Succeeded: { Icon: CircleCheck, words: 'Succeeded', look: 'text-good' },
  RolledBack: { Icon: Undo2, words: 'Rolled back', look: 'text-muted' },
};

export function PhaseBadge({ phase }: { phase: Phase }): ReactNode {
  const { Icon, words, look } = LOOKS[phase];
  return (
    <span className="inline-flex items-center gap-1.5 font-medium whitespace-nowrap">
      <Icon aria-hidden className={clsx('size-3.5 shrink-0', look)} />
      {words}
    </span>
  );
}
