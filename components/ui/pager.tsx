import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { count } from '@/lib/numbers';
import { Button } from './button';

interface Props {
  /** How many rows come before this page, how many are on it, and how many there are if that is known. */
  offset: number;
  shown: number;
  total?: number;
  /** Unset where there is no such page. */
  onPrevious?(): void;
  onNext?(): void;
}

export function Pager({ offset, shown, total, onPrevious, onNext }: Props): ReactNode {
  const range = `${count(offset + 1)}–${count(offset + shown)}${total === undefined ? '' : ` of ${count(total)}`}`;
  return (
    <nav aria-label="Pages" className="flex items-center gap-1 border-t py-1.5 pr-1.5 pl-4">
      <p role="status" className="mr-auto text-xs text-muted tabular-nums">
        {shown > 0 && range}
      </p>
      <Button tone="quiet" repeats disabled={!onPrevious} onClick={onPrevious}>
        <ChevronLeft /> Previous
      </Button>
      <Button tone="quiet" repeats disabled={!onNext} onClick={onNext}>
        Next <ChevronRight />
      </Button>
    </nav>
  );
}

interface OffsetProps {
  offset: number;
  total: number;
  onMove(offset: number): void;
}

/** For pages of the default size. It renders nothing while everything fits on the first. */
export function OffsetPager({ offset, total, onMove }: OffsetProps): ReactNode {
  const end = Math.min(total, offset + DEFAULT_PAGE_SIZE);
  if (offset === 0 && end === total) return null;
  // The list may have shrunk to before this page.
  const previous = Math.max(0, Math.min(offset, total) - DEFAULT_PAGE_SIZE);
  return (
    <Pager
      offset={offset}
      shown={end - offset}
      total={total}
      onPrevious={offset > 0 ? () => onMove(previous) : undefined}
      onNext={end < total ? () => onMove(end) : undefined}
    />
  );
}
