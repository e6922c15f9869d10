import { CircleCheck, CircleDashed, CirclePause, CircleSlash, Hourglass, LoaderCircle, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { MigrationView } from '@/lib/migration/api';
import type { Phase } from '@/lib/migration/phase';
import { plural } from '@/lib/numbers';
import { listSome } from '@/lib/text';
import { Badge } from '../ui/status';

export const MIGRATIONS_TRAIL = [{ name: 'Migrations', href: '/migrations' }];

export function titleOf({ kind, controlPlanes, from, to }: MigrationView): string {
  const places = from ? ` from ${listSome(from, 2)} to ${to}` : '';
  return `${kind === 'move' ? 'Move' : 'Migration'} of ${plural(controlPlanes, 'control plane')}${places}`;
}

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
