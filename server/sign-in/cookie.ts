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

export function readCookie(headers: RequestHeaders, { name }: Cookie): string | undefined {
  return parse(headers.get('cookie') ?? '')[name];
}

/** A Set-Cookie header. Without a value it removes the cookie. */
export function setCookie(
  headers: RequestHeaders,
  { publicUrls }: SignInConfig,
  { name, path, lifetimeMs }: Cookie,
  value?: string,
): [string, string] {
  const secure = browserOrigin(headers, publicUrls).startsWith('https:');
  const maxAge = value ? lifetimeMs / 1000 : 0;
  return ['Set-Cookie', serialize(name, value ?? '', { httpOnly: true, sameSite: 'lax', secure, path, maxAge })];
}

/** The login that a request carries: the CLI's as a bearer token, or a browser's as a cookie. */
export function loginIn(headers: RequestHeaders): string | undefined {
  const bearer = bearerIn(headers.get('authorization'));
  return bearer.startsWith(LOGIN_PREFIX)
    ? bearer.slice(LOGIN_PREFIX.length)
    : readCookie(headers, loginCookie(headers));
}
