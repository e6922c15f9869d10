import clsx from 'clsx';
import type { ReactNode } from 'react';
import type { DiffLine } from '@/lib/diff';

const TONES = { '+': 'bg-good/10 text-good', '-': 'bg-bad/10 text-bad', ' ': 'text-muted' };

export function Diff({ label, lines }: { label: string; lines: DiffLine[] }): ReactNode {
  return (
    <pre
      tabIndex={0}
      role="group"
      aria-label={label}
      className="grid overflow-x-auto rounded-lg border bg-surface py-2 font-mono text-xs leading-5"
    >
      {lines.map(({ sign, text }, index) => (
        <div key={index} className={clsx('px-3', TONES[sign])}>
          {sign} {text}
        </div>
      ))}
    </pre>
  );
}
