import { CircleCheck, CircleDashed, CirclePause, CircleSlash, Hourglass, LoaderCircle, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Phase } from '@/lib/migration/phase';
import { Badge } from '../ui/status';

const LOOKS = {
  Planned: { Icon: CircleDashed, word: 'Planned', colour: 'text-muted' },
  Running: { Icon: LoaderCircle, word: 'Running', colour: 'text-accent motion-safe:animate-spin' },
  Interrupted: { Icon: CirclePause, word: 'Interrupted', colour: 'text-bad' },
  AwaitingOperator: { Icon: Hourglass, word: 'Awaiting operator', colour: 'text-warn' },
  Succeeded: { Icon: CircleCheck, word: 'Succeeded', colour: 'text-good' },
  Abandoned: { Icon: CircleSlash, word: 'Abandoned', colour: 'text-warn' },
  RolledBack: { Icon: Undo2, word: 'Rolled back', colour: 'text-muted' },
};

export function PhaseBadge({ phase }: { phase: Phase }): ReactNode {
  return <Badge {...LOOKS[phase]} />;
}
