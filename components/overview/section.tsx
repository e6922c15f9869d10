import Link from 'next/link';
import type { ReactNode } from 'react';

interface Props {
  title: string;
  more?: { name: string; href: string };
  children: ReactNode;
}

/** A part of the Overview that has no box, so that what needs attention stands out. */
export function Section({ title, more, children }: Props): ReactNode {
  return (
    <section aria-label={title} className="grid min-w-0 grid-cols-1 content-start gap-3">
      <div className="flex items-baseline justify-between gap-3 border-b pb-2">
        <h2 className="font-semibold">{title}</h2>
        {more && (
          <Link href={more.href} prefetch={false} className="link">
            {more.name}
          </Link>
        )}
      </div>
      {children}
    </section>
  );
}
