import type { ReactNode } from 'react';
import type { Colour } from '@/lib/links/link';

/** A management cluster's name, in its colour. Where it is being chosen it `wraps`, since two may differ only at the end. */
export function ClusterName({ name, colour, wraps }: { name: string; colour: Colour; wraps?: boolean }): ReactNode {
  return (
    <span data-colour={colour} className="inline-flex min-w-0 items-center gap-1.5 font-medium">
      <span aria-hidden className="size-2.5 shrink-0 rounded-full bg-(--cluster)" />
      <span className={wraps ? 'wrap-anywhere' : 'truncate'}>{name}</span>
    </span>
  );
}
