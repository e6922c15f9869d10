import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { withQuery } from '@/lib/paths';

interface Props {
  label: string;
  tabs: { name: string; href: string }[];
  /** Filters that hold for every tab. */
  query?: Record<string, string>;
  /** The `href` of the tab that this page belongs to, if that is not the page's own. */
  current?: string;
}

export function Tabs(props: Props): ReactNode {
  return (
    <Links
      {...props}
      row="border-b sm:gap-1"
      link="border-b-2 border-[transparent] px-2 py-2 aria-[current]:border-accent sm:px-2.5"
    />
  );
}

/** The pages within one tab. */
export function SubTabs(props: Props): ReactNode {
  return <Links {...props} row="-mt-1 flex-wrap gap-1" link="rounded-md px-2 py-1 aria-[current]:bg-line sm:px-2.5" />;
}

function Links({ label, tabs, query, current, row, link }: Props & { row: string; link: string }): ReactNode {
  const pathname = usePathname();
  const chosen = current ?? pathname;
  return (
    <nav aria-label={label} className={`flex overflow-x-auto ${row}`}>
      {tabs.map(({ name, href }) => (
        <Link
          key={href}
          href={query ? withQuery(href, query) : href}
          ref={href === chosen ? reveal : undefined}
          aria-current={href === chosen ? (current ? 'true' : 'page') : undefined}
          className={`font-medium text-muted -outline-offset-2 hover:text-ink aria-[current]:text-ink ${link}`}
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
