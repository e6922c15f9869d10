import Link from 'next/link';
import { createContext, use, type ComponentProps, type ReactNode } from 'react';
import type { Home } from '@/lib/links/link';

/** In a list of several clusters, each row says which it is from. Such a row offers no changes. */
export interface Homed {
  cluster?: Home;
}

type Props = Homed & { href: string } & Pick<ComponentProps<'a'>, 'className' | 'title' | 'children'>;

/** A merged list says how to reach another Planedeck's page, so that a single list loads no code for links. */
export const LinkedUrl = createContext((origin: string, path: string) => origin + path);

/** A link to a page of the Planedeck that a row is from. */
export function HomeLink({ cluster, href, children, ...props }: Props): ReactNode {
  const urlOf = use(LinkedUrl);
  return cluster?.origin ? (
    <a href={urlOf(cluster.origin, href)} {...props}>
      {children}
    </a>
  ) : (
    <Link href={href} prefetch={false} {...props}>
      {children}
    </Link>
  );
}
