import type { ReactNode } from 'react';
import { parseHttpUrl } from '@/lib/endpoints/urls';
import { Address, Identifier } from '../ui/identifier';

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
