import { Layers } from 'lucide-react';
import type { ReactNode } from 'react';

export function Logo(): ReactNode {
  return (
    <span className="inline-flex items-center gap-2 text-[0.9375rem] font-semibold tracking-tight">
      <span className="grid size-6 place-items-center rounded-md bg-accent text-on-accent">
        <Layers aria-hidden className="size-3.5" strokeWidth={2.4} />
      </span>
      Planedeck
    </span>
  );
}
