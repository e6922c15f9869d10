import clsx from 'clsx';
import type { ReactNode } from 'react';

/** A bar of parts, which says nothing that the text beside it does not. */
export function Bar({ parts, of, className }: { parts: [number, string][]; of: number; className: string }): ReactNode {
  return (
    <span aria-hidden className={clsx('flex overflow-hidden rounded-full bg-line', className)}>
      {parts.map(([amount, colour]) => (
        <span
          key={colour}
          className={colour}
          style={{ width: `${Math.min(100, (100 * amount) / Math.max(1, of))}%` }}
        />
      ))}
    </span>
  );
}
