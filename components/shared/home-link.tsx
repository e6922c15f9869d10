import Link from 'next/link';
import type { ComponentProps, ReactNode } from 'react';
import { switchUrl, type Home } from '@/lib/links/link';

/** In a list of several clusters, each row says which it is from. Such a row offers no changes. */
export interface Homed {
  cluster?: Home;
}

type Props = Homed & { href: string } & Pick<ComponentProps<'a'>, 'className' | 'title' | 'children'>;

/** A link to a page of the Planedeck that a row is from. */
export function HomeLink({ cluster, href, children, ...props }: Props): ReactNode {
  return cluster?.origin ? (
    <a href={switchUrl(cluster.origin, href)} {...props}>
      {children}
    </a>
  ) : (
    <Link href={href} prefetch={false} {...props}>
      {children}
    </Link>
  );
}
