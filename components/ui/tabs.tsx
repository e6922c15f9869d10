import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { reveal } from './reveal';

export function Tabs({ label, tabs }: { label: string; tabs: { name: string; href: string }[] }): ReactNode {
  const pathname = usePathname();
  return (
    <nav aria-label={label} className="flex gap-1 overflow-x-auto border-b">
      {tabs.map(({ name, href }) => (
        <Link
          key={href}
          href={href}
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
