import { CircleCheck, CircleDashed, CircleHelp, CircleMinus, CirclePause, CircleX, GitCompare } from 'lucide-react';
import type { ReactNode } from 'react';
import type { AddonState, AddonView, RolloutPhase } from '@/lib/addons/api';
import { isPartlyApplied } from '@/lib/addons/summary';
import { count } from '@/lib/numbers';
import { Bar } from '../ui/bar';
import { Badge } from '../ui/status';

const LOOKS = {
  Applied: { Icon: CircleCheck, colour: 'text-good' },
  Pending: { Icon: CircleDashed, colour: 'text-warn' },
  Conflict: { Icon: GitCompare, colour: 'text-bad' },
  Failed: { Icon: CircleX, colour: 'text-bad' },
  Missing: { Icon: CircleHelp, colour: 'text-warn' },
  Removing: { Icon: CircleMinus, colour: 'text-muted' },
  Rolling: { Icon: CircleDashed, colour: 'text-warn', word: 'Rolling out' },
  Stopped: { Icon: CirclePause, colour: 'text-bad' },
  Complete: { Icon: CircleCheck, colour: 'text-good' },
  Invalid: { Icon: CircleX, colour: 'text-bad' },
};

export function AddonBadge({ state }: { state: AddonState | RolloutPhase }): ReactNode {
  return <Badge word={state} {...LOOKS[state]} />;
}

export function RolloutBadge({ addon }: { addon: AddonView }): ReactNode {
  if (isPartlyApplied(addon)) return <Badge {...LOOKS.Pending} word="Partly applied" />;
  return addon.rollout && <AddonBadge state={addon.rollout.phase} />;
}

export function Counts({ addon: { applied, pending, failed } }: { addon: AddonView }): ReactNode {
  const parts: [number, string][] = [
    [applied, 'bg-good'],
    [failed, 'bg-bad'],
  ];
  return (
    <span className="grid gap-1.5 tabular-nums">
      <span>
        {count(applied)} applied, {count(pending)} pending, {count(failed)} failed
      </span>
      <Bar parts={parts} of={applied + pending + failed} className="h-1.5" />
    </span>
  );
}
