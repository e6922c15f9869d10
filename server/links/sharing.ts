import type { IncomingHttpHeaders } from 'node:http';
import { API_ROOT, splitRoute, type Call } from '@/lib/contract/call';
import { CONTRACT } from '@/lib/contract/contract';
import type { Link } from '@/lib/links/link';
import type { ErrorBody } from '@/lib/problems/api';

/** A request's path has to equal one of these, so that no other spelling of a path can lead to another call. */
function pathsOf(isWanted: (call: Call) => boolean | undefined): Set<string> {
  const routes = Object.values<Call>(CONTRACT).filter(isWanted).map(splitRoute);
  return new Set(routes.filter(([method]) => method === 'GET').map(([, path]) => API_ROOT + path));
}

const SHARED = pathsOf(({ linked }) => linked);
const PUBLIC = pathsOf(({ linked, anonymous }) => linked && anonymous);
const SIGN_IN_STEPS = pathsOf(({ anonymous, status }) => anonymous && status === 303);

export const isShared = (path: string): boolean => SHARED.has(path);

export const isLinkedOrigin = (origin: string | null | undefined, links: Link[] = []): boolean =>
  links.some((link) => link.origin === origin);

/** The headers that let another origin's page read the reply, or undefined if it may not make this request. */
export function sharingHeaders(
  method: string,
  path: string,
  origin: string,
  links?: Link[],
): Record<string, string> | undefined {
  if (method !== 'GET' || !isShared(path)) return undefined;
  if (isLinkedOrigin(origin, links))
    return {
      'Access-Control-Allow-Origin': origin,
      'Access-Control-Allow-Credentials': 'true',
      'Access-Control-Expose-Headers': 'Retry-After, X-Request-Id',
    };
  // So that a page can tell a Planedeck that does not link back from one that is down.
  return PUBLIC.has(path) ? { 'Access-Control-Allow-Origin': '*' } : undefined;
}

/**
 * Whether another site's page caused this API request without naming itself, as an image, a frame or a link does.
 * A linked Planedeck is on the same site, so the login's cookie comes along. Only a sign-in may arrive that way.
 */
export function isUnnamedCaller(path: string, headers: IncomingHttpHeaders): boolean {
  const { origin, 'sec-fetch-site': site, 'sec-fetch-dest': destination } = headers;
  if (origin || (site !== 'same-site' && site !== 'cross-site')) return false;
  return !(destination === 'document' && SIGN_IN_STEPS.has(path));
}

/** An outage's message may quote the API server, a credential plugin or the identity provider, so it stays here. */
export function failureForLink({ status, body }: { status: number; body: { error: ErrorBody } }): { error: ErrorBody } {
  if (status < 500) return { error: body.error };
  const { code, retryAfter } = body.error;
  return { error: { code, retryAfter, message: 'It cannot answer at the moment. Its own pages say why.' } };
}
