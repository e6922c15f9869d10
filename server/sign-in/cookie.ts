import { parse, serialize } from 'cookie';
import { LOGIN_PREFIX } from '@/lib/sign-in/cli';
import { bearerIn, browserOrigin, type RequestHeaders } from '../http/proxy';
import type { SignInConfig } from './config';
import { LOGIN_LIFETIME_MS } from './logins';

export interface Cookie {
  name: string;
  path: string;
  lifetimeMs: number;
}

/** Browsers share cookies between the ports of a host, so the port is in the name. */
export function loginCookie(headers: RequestHeaders): Cookie {
  const port = /:(\d+)$/.exec(headers.get('host') ?? '')?.[1];
  return { name: port ? `planedeck_login_${port}` : 'planedeck_login', path: '/', lifetimeMs: LOGIN_LIFETIME_MS };
}

/**
 * A linked Planedeck can set cookies for the domain that the two share, and so could sign a visitor in here as someone
 * else. Browsers let no other host set a cookie whose name has this prefix, which needs https and the path `/`.
 * It goes by the configuration alone, so that no request can ask for the plain name.
 */
function hostPrefix({ link = [], publicUrls }: SignInConfig): string {
  return link.length > 0 && publicUrls.some((url) => url.startsWith('https:')) ? '__Host-' : '';
}

export function readCookie(headers: RequestHeaders, config: SignInConfig, { name }: Cookie): string | undefined {
  return parse(headers.get('cookie') ?? '')[hostPrefix(config) + name];
}

/** A Set-Cookie header. Without a value it removes the cookie. */
export function setCookie(
  headers: RequestHeaders,
  config: SignInConfig,
  { name, path, lifetimeMs }: Cookie,
  value?: string,
): [string, string] {
  const prefix = hostPrefix(config);
  const scope = prefix
    ? { secure: true, path: '/' }
    : { secure: browserOrigin(headers, config.publicUrls).startsWith('https:'), path };
  const maxAge = value ? lifetimeMs / 1000 : 0;
  return ['Set-Cookie', serialize(prefix + name, value ?? '', { httpOnly: true, sameSite: 'lax', ...scope, maxAge })];
}

/** The login that a request carries: the CLI's as a bearer token, or a browser's as a cookie. */
export function loginIn(headers: RequestHeaders, config: SignInConfig): string | undefined {
  const bearer = bearerIn(headers.get('authorization'));
  return bearer.startsWith(LOGIN_PREFIX)
    ? bearer.slice(LOGIN_PREFIX.length)
    : readCookie(headers, config, loginCookie(headers));
}
