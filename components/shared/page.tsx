import { ChevronRight } from 'lucide-react';
import Link from 'next/link';
import type { ReactNode } from 'react';
import { Banners } from './banners';

interface Props {
  /** The pages above this one. */
  trail?: { name: string; href: string }[];
  title: string;
  beside?: ReactNode;
  description?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ trail = [], title, beside, description, actions, children }: Props): ReactNode {
  return (
    <>
      <nav
        aria-label="Breadcrumb"
        className="z-20 flex h-11 items-center gap-1.5 border-b bg-canvas px-4 md:sticky md:top-0 md:px-6"
      >
        {trail.map(({ name, href }) => (
          <span key={href} className="flex min-w-0 items-center gap-1.5 text-muted first:shrink-0">
            <Link href={href} className="truncate hover:text-ink">
              {name}
            </Link>
            <ChevronRight aria-hidden className="size-3.5 shrink-0" />
          </span>
        ))}
        <span aria-current="page" className="min-w-20 flex-1 truncate font-medium">
          {title}
        </span>
      </nav>
      <div className="mx-auto grid max-w-[100rem] grid-cols-1 gap-4 p-4 md:p-6">
        <Banners />
        <div className="flex flex-wrap items-start justify-between gap-3">
          <div className="grid min-w-0 gap-0.5">
            <div className="flex min-h-8 flex-wrap items-center gap-x-3">
              <h1 className="text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
              {beside}
            </div>
            {description && <p className="text-muted">{description}</p>}
          </div>
          {actions && <div className="flex flex-wrap gap-2">{actions}</div>}
        </div>
        {children}
      </div>
    </>
  );
}
