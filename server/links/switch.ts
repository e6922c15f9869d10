import { API_ROOT } from '@/lib/contract/call';
import { safeReturnPath, withQuery } from '@/lib/paths';

/** The page that a `switchUrl` asks for. Undefined for any other URL. */
export function switchTarget(url: string): string | undefined {
  const query = url.startsWith('/sign-in?') ? new URLSearchParams(url.slice(url.indexOf('?'))) : undefined;
  return query?.get('switch') === '1' ? safeReturnPath(query.get('next')) : undefined;
}

export const singleSignOnPath = (next: string): string => withQuery(`${API_ROOT}/sign-in/oidc`, { next });
