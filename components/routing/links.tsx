import Link from 'next/link';
import type { ReactNode } from 'react';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { keyOf, type Ref } from '@/lib/kube/object';
import { controlPlanePage } from '@/lib/paths';
import { Address, Identifier, Shortened } from '../ui/identifier';

/** Whoever wrote an object chose this text, so it is a link only if it is an http(s) URL. */
export function UrlText({ url }: { url: string }): ReactNode {
  const href = parseHttpUrl(url)?.href;
  return (
    <Identifier value={url}>
      {href ? (
        <a href={href} target="_blank" rel="noreferrer" className="min-w-0 link">
          <Address value={url} />
        </a>
      ) : (
        <Address value={url} />
      )}
    </Identifier>
  );
}

export function RoutingLink({ to }: { to: Ref }): ReactNode {
  return (
    <Link
      href={`${controlPlanePage(to)}/routing`}
      prefetch={false}
      className="inline-flex max-w-full min-w-0 rounded py-0.5 font-medium text-accent hover:underline"
    >
      <Shortened value={keyOf(to)} />
    </Link>
  );
}
