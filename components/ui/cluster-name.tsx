import type { ReactNode } from 'react';
import type { Colour } from '@/lib/links/link';

/** A management cluster's name, in its colour. */
export function ClusterName({ name, colour }: { name: string; colour: Colour }): ReactNode {
  return (
    <span data-colour={colour} className="inline-flex min-w-0 items-center gap-1.5 font-medium">
      <span aria-hidden className="size-2.5 shrink-0 rounded-full bg-(--cluster)" />
      <span className="truncate">{name}</span>
    </span>
  );
}
