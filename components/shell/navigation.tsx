import {
  ArrowRightLeft,
  Boxes,
  ChartColumn,
  CircleHelp,
  FileInput,
  Globe,
  HeartPulse,
  History,
  KeyRound,
  LayoutDashboard,
  LayoutTemplate,
  LifeBuoy,
  ListChecks,
  Network,
  Puzzle,
  Route,
  Shapes,
  ShieldAlert,
  TextCursorInput,
  type LucideIcon,
} from 'lucide-react';
import Link from 'next/link';
import { usePathname } from 'next/navigation';
import type { ReactNode } from 'react';
import { count } from '@/lib/numbers';
import { menuFor } from '@/lib/search/pages';
import { useCall } from '../api/client';
import { useSession } from '../api/queries';
import { reveal } from '../ui/tabs';

const GROUPS: { title?: string; icons: Record<string, LucideIcon> }[] = [
  {
    icons: {
      '/clusters': Globe,
      '/overview': LayoutDashboard,
      '/control-planes': Boxes,
      '/tenants': Network,
      '/access': KeyRound,
    },
  },
  {
    title: 'Health',
    icons: {
      '/findings': ShieldAlert,
      '/usage': ChartColumn,
      '/routing': Route,
      '/jobs': ListChecks,
      '/activity': History,
    },
  },
  {
    title: 'Set-up',
    icons: { '/blueprints': LayoutTemplate, '/classes': Shapes, '/import': FileInput, '/names': TextCursorInput },
  },
  {
    title: 'Platform',
    icons: { '/addons': Puzzle, '/migrations': ArrowRightLeft, '/recovery': LifeBuoy, '/status': HeartPulse },
  },
  { icons: { '/help': CircleHelp } },
];

export function Navigation(): ReactNode {
  const pathname = usePathname();
  const session = useSession().data;
  const reader = session && { ...session, hasLinks: Boolean(session.named?.links.length) };
  const names = new Map(menuFor(reader).map(({ href, name }) => [href, name]));
  return (
    <nav
      aria-label="Main"
      className="flex gap-0.5 overflow-auto max-md:order-last max-md:w-full md:flex-1 md:flex-col md:gap-3 short:gap-2"
    >
      {GROUPS.map(({ title, icons }, index) => {
        const offered = Object.entries(icons).filter(([href]) => names.has(href));
        if (offered.length === 0) return null;
        return (
          <div key={index} className="flex gap-0.5 md:flex-col md:last:mt-auto short:gap-0">
            {title && <p className="px-2 text-xs text-muted max-md:hidden">{title}</p>}
            {offered.map(([href, Icon]) => (
              <Link
                key={href}
                href={href}
                prefetch={false}
                ref={pathname.startsWith(href) ? reveal : undefined}
                aria-current={pathname.startsWith(href) ? 'page' : undefined}
                className="relative flex h-8 shrink-0 items-center gap-2 rounded-md px-2 font-medium whitespace-nowrap text-muted -outline-offset-2 hover:bg-raised hover:text-ink aria-[current]:bg-raised aria-[current]:text-ink md:h-7 short:h-6.5"
              >
                <Icon aria-hidden className="size-4" strokeWidth={1.75} />
                {names.get(href)}
                {href === '/findings' && <CriticalCount />}
              </Link>
            ))}
          </div>
        );
      })}
    </nav>
  );
}

/** Every open tab asks, so it does not follow each change. */
const COUNT_EVERY_MS = 15_000;

function CriticalCount(): ReactNode {
  const critical = useCall(
    'GET /findings',
    { query: { severity: 'critical', grouped: true, limit: 1 } },
    { meta: { follows: 'session' }, refetchInterval: COUNT_EVERY_MS },
  ).data?.total;
  if (!critical) return null;
  return (
    <span className="ml-auto rounded-full bg-bad px-1.5 text-xs text-on-accent tabular-nums">
      {count(critical)} <span className="sr-only">critical</span>
    </span>
  );
}
