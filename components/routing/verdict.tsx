import { CircleCheck, CircleHelp, CircleX } from 'lucide-react';
import type { ReactNode } from 'react';
import { count } from '@/lib/numbers';
import type { Verdict } from '@/lib/routing/hop';
import { VERDICT_WORDS } from '@/lib/routing/words';
import { Badge } from '../ui/status';

export const VERDICT_LOOKS = {
  ok: { Icon: CircleCheck, word: VERDICT_WORDS.ok, colour: 'text-good' },
  broken: { Icon: CircleX, word: VERDICT_WORDS.broken, colour: 'text-bad' },
  unknown: { Icon: CircleHelp, word: VERDICT_WORDS.unknown, colour: 'text-warn' },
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
    <span
      title="This was worked out from Kubernetes objects, and no server has confirmed it."
      className="text-xs whitespace-nowrap text-muted"
    >
      not probed
    </span>
  );
}
