import clsx from 'clsx';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';

const SCREENS = ['Inventory', 'Assign', 'Review', 'Run', 'Verify'] as const;
export type Screen = (typeof SCREENS)[number];

export function Stepper({ current }: { current: Screen }): ReactNode {
  const position = SCREENS.indexOf(current);
  return (
    <ol aria-label="Screens of the wizard" className="flex items-center gap-2">
      {SCREENS.map((screen, index) => (
        <li
          key={screen}
          aria-current={index === position ? 'step' : undefined}
          className="flex items-center gap-2 font-medium text-muted not-last:flex-1 not-last:after:h-px not-last:after:flex-1 not-last:after:bg-edge aria-[current]:text-ink"
        >
          <span
            className={clsx(
              'grid size-6 shrink-0 place-items-center rounded-full border text-xs tabular-nums',
              index === position ? 'border-accent bg-accent text-on-accent' : 'border-edge bg-surface',
            )}
          >
            {index < position ? <Check aria-label="Done" className="size-3.5 text-good" /> : index + 1}
          </span>
          <span className={clsx(index !== position && 'max-sm:sr-only')}>{screen}</span>
        </li>
      ))}
    </ol>
  );
}
