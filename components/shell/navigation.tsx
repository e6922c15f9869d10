import {
  ArrowRightLeft,
  Boxes,
  FileInput,
  HeartPulse,
  KeyRound,
  LayoutDashboard,
  LayoutTemplate,
  Network,
  Route,
  Shapes,
  ShieldAlert,
  TextCursorInput,
} from 'lucide-react';
import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { reveal } from '../ui/reveal';

const DESTINATIONS = [
  { href: '/overview', name: 'Overview', Icon: LayoutDashboard },
  { href: '/control-planes', name: 'Control planes', Icon: Boxes },
  { href: '/tenants', name: 'Tenants', Icon: Network },
  { href: '/access', name: 'Access', Icon: KeyRound },
  { href: '/blueprints', name: 'Blueprints', Icon: LayoutTemplate },
  { href: '/classes', name: 'Classes', Icon: Shapes },
  { href: '/routing', name: 'Routing', Icon: Route },
  { href: '/findings', name: 'Findings', Icon: ShieldAlert },
  { href: '/names', name: 'Name preview', Icon: TextCursorInput },
  { href: '/import', name: 'Import', Icon: FileInput },
  { href: '/migrations', name: 'Migrations', Icon: ArrowRightLeft },
  { href: '/status', name: 'Status', Icon: HeartPulse },
];

export function Navigation(): ReactNode {
  const pathname = usePathname();
  return (
    <nav
      aria-label="Main"
      className="flex gap-0.5 overflow-x-auto max-md:order-last max-md:w-full md:flex-1 md:flex-col"
    >
      {DESTINATIONS.map(({ href, name, Icon }) => (
        <Link
          key={href}
          href={href}
          prefetch={false}
          ref={pathname.startsWith(href) ? reveal : undefined}
          aria-current={pathname.startsWith(href) ? 'page' : undefined}
          className="flex h-8 shrink-0 items-center gap-2 rounded-md px-2 font-medium text-muted -outline-offset-2 hover:bg-raised hover:text-ink aria-[current]:bg-raised aria-[current]:text-ink"
        >
          <Icon aria-hidden className="size-4" strokeWidth={1.75} />
          {name}
        </Link>
      ))}
    </nav>
  );
}
