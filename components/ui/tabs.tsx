import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { withQuery } from '@/lib/paths';

interface Props {
  label: string;
  tabs: { name: string; href: string }[];
  /** Filters that hold for every tab. */
  query?: Record<string, string>;
}

export function Tabs({ label, tabs, query }: Props): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label={label} className="flex gap-1 overflow-x-auto border-b">
      {tabs.map(({ name, href }) => (
        <Link
          key={href}
          href={query ? withQuery(href, query) : href}
          ref={href === pathname ? reveal : undefined}
          aria-current={href === pathname ? 'page' : undefined}
          className="border-b-2 border-[transparent] px-2.5 py-2 font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:border-accent aria-[current]:text-ink"
        >
          {name}
        </Link>
      ))}
    </nav>
  );
}

/** A ref for the current link of a row that scrolls sideways, which on a phone may be past the edge. */
export function reveal(link: HTMLElement | null): (() => void) | undefined {
  const row = link?.closest('nav');
  if (!link || !row) return undefined;
  // It is called once at the start, and again when the phone is turned or the window narrowed.
  const observer = new ResizeObserver(() => {
    const offset = link.getBoundingClientRect().left - row.getBoundingClientRect().left;
    row.scrollLeft += offset - (row.clientWidth - link.offsetWidth) / 2;
  });
  observer.observe(row);
  return () => observer.disconnect();
}
