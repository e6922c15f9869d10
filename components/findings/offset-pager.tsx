import { ChevronLeft, ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { DEFAULT_PAGE_SIZE } from '@/lib/fleet/query';
import { Button } from '../ui/button';

/** Renders nothing while everything fits on the first page. */
export function OffsetPager({
  offset,
  total,
  onMove,
}: {
  offset: number;
  total: number;
  onMove(offset: number): void;
}): ReactNode {
  const end = Math.min(total, offset + DEFAULT_PAGE_SIZE);
  if (offset === 0 && end === total) return null;
  return (
    <nav
      aria-label="Pages"
      className="flex items-center justify-end gap-1 border-t p-1.5 text-xs text-muted tabular-nums"
    >
      <Button
        tone="quiet"
        aria-label="Previous"
        disabled={offset === 0}
        onClick={() => onMove(Math.max(0, offset - DEFAULT_PAGE_SIZE))}
      >
        <ChevronLeft />
      </Button>
      {Math.min(offset + 1, end).toLocaleString('en')}–{end.toLocaleString('en')} of {total.toLocaleString('en')}
      <Button tone="quiet" aria-label="Next" disabled={end === total} onClick={() => onMove(end)}>
        <ChevronRight />
      </Button>
    </nav>
  );
}
