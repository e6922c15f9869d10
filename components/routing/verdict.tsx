import { CircleCheck, CircleHelp, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '@/lib/numbers';
import type { Verdict } from '@/lib/routing/hop';
import { Badge } from '../ui/status';

export const VERDICT_LOOKS = {
  ok: { Icon: CircleCheck, word: 'OK', colour: 'text-good' },
  broken: { Icon: CircleX, word: 'Broken', colour: 'text-bad' },
  unknown: { Icon: CircleHelp, word: 'Unknown', colour: 'text-warn' },
};

export function VerdictBadge({ verdict, total }: { verdict: Verdict; total?: number }): ReactNode {
  const { word, ...look } = VERDICT_LOOKS[verdict];
  return <Badge {...look} word={total === undefined ? word : `${count(total)} ${word}`} />;
}

/** Leaves out the verdicts that nothing has. */
export function VerdictCounts({ counts }: { counts: Record<Verdict, number> }): ReactNode {
  return (
    <span className="flex flex-wrap gap-x-3">
      {(Object.keys(counts) as Verdict[]).map(
        (verdict) => counts[verdict] > 0 && <VerdictBadge key={verdict} verdict={verdict} total={counts[verdict]} />,
      )}
    </span>
  );
}

export function NotProbed(): ReactNode {
  return (
    <span title="Worked out from the objects. No request was sent." className="text-xs whitespace-nowrap text-muted">
      not probed
    </span>
  );
}
