import { CircleCheck, CircleX, LoaderCircle, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { count, plural } from '@/lib/numbers';
import type { JobView } from '@/lib/snapshots/api';
import { describeItem } from '@/lib/snapshots/item';
import { describeProgress, describeShortfall, outcomeWord } from '@/lib/snapshots/words';
import { Callout, Callouts } from '../ui/callout';
import { Badge } from '../ui/status';

const LOOKS = {
  Running: { Icon: LoaderCircle, colour: 'text-accent motion-safe:animate-spin' },
  Complete: { Icon: CircleCheck, colour: 'text-good' },
  Partial: { Icon: TriangleAlert, colour: 'text-warn' },
  Failed: { Icon: CircleX, colour: 'text-bad' },
};

export function JobBadge({ job }: { job: JobView }): ReactNode {
  const word = outcomeWord(job);
  return <Badge word={word} {...LOOKS[word]} />;
}

/** How far a job has got, or what it did not do. */
export function JobReport({ job }: { job: JobView }): ReactNode {
  const { phase, error, notes, skipped, skippedCount, leftOut } = job;
  const expected = leftOut.reduce((sum, each) => sum + each.count, 0);
  if (phase === 'Running')
    return (
      <p role="status" className="text-muted tabular-nums">
        {describeProgress(job)}.
      </p>
    );
  return (
    <>
      {error && <Callout tone="bad">{error}</Callout>}
      <Callouts tone="info" texts={notes} />
      {skippedCount > 0 && (
        <Callout tone="warn" title={describeShortfall(job)}>
          <ul tabIndex={0} aria-label="Skipped" className="grid max-h-48 gap-2 overflow-y-auto text-xs wrap-anywhere">
            {skipped.map((item, index) => (
              <li key={index}>
                <code>{describeItem(item)}</code> {item.differs ? 'differs from the snapshot' : 'was skipped'}.
                <span className="block">{item.reason}</span>
              </li>
            ))}
            {skippedCount > skipped.length && <li>And {count(skippedCount - skipped.length)} more.</li>}
          </ul>
        </Callout>
      )}
      {leftOut.length > 0 && (
        <details className="text-xs text-muted">
          <summary className="w-fit cursor-pointer rounded">
            {plural(expected, 'object')} {expected === 1 ? 'was' : 'were'} skipped or adjusted, as expected
          </summary>
          <ul className="mt-1 grid gap-1 wrap-anywhere">
            {leftOut.map(({ reason, count: all, examples }) => (
              <li key={reason}>
                <span className="text-ink">{reason}</span> <code>{examples.join(', ')}</code>
                {all > examples.length && ` and ${count(all - examples.length)} more`}
              </li>
            ))}
          </ul>
        </details>
      )}
    </>
  );
}
